// Command random prints seeded random messages of every served type, one a line:
// the C++ encoder's name for it, its wire form in base64, and the Go marshaler's JSON.
package main

import (
	"bufio"
	"encoding/base64"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"erun-status/gateway/contractjson"
	statusv1 "erun-status/gen/erun/status/v1"
)

var (
	seed  = flag.Uint64("seed", 1, "the generator's seed")
	count = flag.Int("count", 100, "the messages of each type")

	random *rand.Rand
	out    = bufio.NewWriter(os.Stdout)
)

func pick[T any](choices ...T) T { return choices[random.IntN(len(choices))] }

func text() string {
	runes := make([]rune, pick(0, 1, 3, 40))
	for i := range runes {
		runes[i] = pick('a', 'Z', random.Int32N(0x80), random.Int32N(0xd800),
			pick('"', '\\', '<', '>', '&', 0x2027, 0x2028, 0x2029, 0xfffd, '😀'))
	}
	return string(runes)
}

func integer() int64 {
	return pick(0, 1, -1, math.MinInt64, math.MaxInt64, int64(random.Uint64())>>random.IntN(64))
}

func instant() time.Time {
	const first, last = -62135596800 + 1, 253402300799 // Years 1 to 9999, less the zero instant.
	seconds := pick(0, -1, first, last, 951782400, first+random.Int64N(last-first))
	return time.Unix(seconds, pick(0, 999_999_999, random.Int64N(1e9)))
}

// value replaces or fills `blank`, a new value of the field's type.
func value(field protoreflect.FieldDescriptor, blank protoreflect.Value, density float64) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(pick(true, false))
	case protoreflect.StringKind:
		return protoreflect.ValueOf(text())
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(int32(integer()))
	case protoreflect.Int64Kind:
		return protoreflect.ValueOf(integer())
	case protoreflect.EnumKind:
		values := field.Enum().Values()
		return protoreflect.ValueOf(values.Get(random.IntN(values.Len())).Number())
	}
	switch blank.Message().Interface().(type) {
	case *timestamppb.Timestamp:
		return protoreflect.ValueOf(timestamppb.New(instant()).ProtoReflect())
	case *durationpb.Duration:
		return protoreflect.ValueOf(durationpb.New(time.Duration(integer())).ProtoReflect())
	}
	fill(blank.Message(), density)
	return blank
}

// fill sets each field with the chance `density`.
func fill(message protoreflect.Message, density float64) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		switch {
		case random.Float64() >= density:
		case field.IsList():
			list := message.Mutable(field).List()
			for range random.IntN(3) {
				list.Append(value(field, list.NewElement(), density))
			}
		case field.IsMap():
			entries := message.Mutable(field).Map()
			for range random.IntN(4) {
				entries.Set(protoreflect.ValueOf(text()).MapKey(), value(field.MapValue(), entries.NewValue(), density))
			}
		default:
			message.Set(field, value(field, message.NewField(field), density))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// emit prints messages of a type. With a `body`, the JSON is of that repeated field alone.
func emit(name string, of protoreflect.MessageDescriptor, body string) {
	for range *count {
		message := must(protoregistry.GlobalTypes.FindMessageByName(of.FullName())).New()
		fill(message, pick(0.1, 0.5, 0.9, 1))
		var served any = message.Interface()
		if body != "" {
			var elements []proto.Message
			list := message.Get(of.Fields().ByTextName(body)).List()
			for i := range list.Len() {
				elements = append(elements, list.Get(i).Message().Interface())
			}
			served = elements
		}
		wire := must(proto.MarshalOptions{Deterministic: true}.Marshal(message.Interface()))
		json := must(contractjson.Marshaler{}.Marshal(served))
		fmt.Fprintf(out, "%s %s %s", name, base64.StdEncoding.EncodeToString(wire), json)
	}
}

func main() {
	flag.Parse()
	random = rand.New(rand.NewPCG(*seed, 0))
	defer out.Flush()
	emit("ErrorBody", (&statusv1.ErrorBody{}).ProtoReflect().Descriptor(), "")
	methods := statusv1.File_erun_status_v1_service_proto.Services().Get(0).Methods()
	for i := range methods.Len() {
		method := methods.Get(i)
		emit(string(method.Output().Name()), method.Output(), "")
		if body := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule).ResponseBody; body != "" {
			emit(string(method.Name()), method.Output(), body)
		}
	}
}
