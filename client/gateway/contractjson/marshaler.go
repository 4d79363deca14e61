// Package contractjson spells messages as erun-status does, for grpc-gateway.
// It knows no message: it reads the options of erun.json.v1 by reflection.
package contractjson

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// Marshaler is a runtime.Marshaler.
type Marshaler struct{}

// ContentType implements runtime.Marshaler.
func (Marshaler) ContentType(any) string { return "application/json" }

// Marshal writes a reply, or one line of a stream.
func (Marshaler) Marshal(v any) ([]byte, error) {
	text, err := json.Marshal(plain(v))
	if err != nil || reflect.TypeOf(v).Kind() == reflect.Map {
		return text, err // The gateway ends a stream's lines itself.
	}
	return append(text, '\n'), nil
}

// plain turns what the gateway hands a marshaler into values for encoding/json.
func plain(v any) any {
	switch v := v.(type) {
	case *spb.Status:
		_, body := ErrorReply(status.FromProto(v))
		return plain(body)
	case proto.Message:
		return objectOf(v.ProtoReflect())
	}
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.Slice: // A repeated response_body.
		list := []any{}
		for _, element := range value.Seq2() {
			list = append(list, plain(element.Interface()))
		}
		return list
	case reflect.Map: // {"result": ...} or {"error": ...}.
		entries := map[string]any{}
		for key, element := range value.Seq2() {
			entries[key.String()] = plain(element.Interface())
		}
		return entries
	}
	return v
}

// Unmarshal reads JSON into a message, or a pointer to a message field.
func (Marshaler) Unmarshal(text []byte, v any) error {
	if field := reflect.ValueOf(v).Elem(); field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		v = field.Interface()
	}
	message, ok := v.(proto.Message)
	if !ok {
		return fmt.Errorf("cannot decode into a %T", v)
	}
	return decodeMessage(text, message.ProtoReflect())
}

// NewDecoder implements runtime.Marshaler.
func (m Marshaler) NewDecoder(body io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(v any) error {
		var text json.RawMessage
		err := json.NewDecoder(body).Decode(&text)
		if err == nil {
			err = m.Unmarshal(text, v)
		}
		if err != nil {
			return fmt.Errorf("%s%v", badBodyPrefix, err)
		}
		return nil
	})
}

// NewEncoder implements runtime.Marshaler.
func (Marshaler) NewEncoder(w io.Writer) runtime.Encoder {
	return runtime.EncoderFunc(func(v any) error { return json.NewEncoder(w).Encode(plain(v)) })
}
