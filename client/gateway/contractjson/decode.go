package contractjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// decodeMessage reads JSON as the server does: keys match in any case, and
// unknown keys and nulls are passed over.
func decodeMessage(text []byte, message protoreflect.Message) error {
	members := json.NewDecoder(bytes.NewReader(text))
	if opening, _ := members.Token(); opening != json.Delim('{') {
		return errors.New("the JSON must be an object")
	}
	for members.More() {
		key, err := members.Token()
		if err != nil {
			return err
		}
		var raw json.RawMessage
		if err := members.Decode(&raw); err != nil {
			return err
		}
		field := fieldNamed(key.(string), message.Descriptor().Fields())
		if field == nil || string(raw) == "null" {
			continue
		}
		value, err := decodeField(raw, message, field)
		if err != nil {
			return err
		}
		message.Set(field, value)
	}
	return nil
}

func fieldNamed(key string, fields protoreflect.FieldDescriptors) protoreflect.FieldDescriptor {
	for i := range fields.Len() {
		if strings.EqualFold(key, fields.Get(i).JSONName()) {
			return fields.Get(i)
		}
	}
	return fields.ByTextName(key)
}

func decodeField(text []byte, message protoreflect.Message, field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	result := message.NewField(field)
	switch {
	case field.IsList():
		var elements []json.RawMessage
		if json.Unmarshal(text, &elements) != nil {
			return result, mustBe(field, "an array")
		}
		for _, element := range elements {
			value, err := decodeValue(element, field, result.List().NewElement())
			if err != nil {
				return result, err
			}
			result.List().Append(value)
		}
	case field.IsMap():
		var entries map[string]json.RawMessage
		if json.Unmarshal(text, &entries) != nil {
			return result, mustBe(field, "an object")
		}
		for key, entry := range entries {
			value, err := decodeValue(entry, field.MapValue(), result.Map().NewValue())
			if err != nil {
				return result, err
			}
			result.Map().Set(protoreflect.ValueOf(key).MapKey(), value)
		}
	default:
		return decodeValue(text, field, result)
	}
	return result, nil
}

// decodeValue replaces or fills `blank`, a new value of the field's type.
func decodeValue(text []byte, field protoreflect.FieldDescriptor, blank protoreflect.Value) (protoreflect.Value, error) {
	switch value := blank.Interface().(type) {
	case bool:
		return decodeScalar[bool](text, field, "true or false")
	case string:
		return decodeScalar[string](text, field, "a string")
	case int32:
		return decodeScalar[int32](text, field, "a 32-bit integer")
	case int64:
		return decodeScalar[int64](text, field, "a 64-bit integer")
	case protoreflect.EnumNumber:
		return decodeEnum(text, field)
	case protoreflect.Message:
		switch value.Interface().(type) {
		case *timestamppb.Timestamp:
			var instant time.Time
			if json.Unmarshal(text, &instant) != nil {
				return blank, mustBe(field, "an RFC 3339 time")
			}
			return protoreflect.ValueOf(timestamppb.New(instant).ProtoReflect()), nil
		case *durationpb.Duration:
			var duration time.Duration
			if json.Unmarshal(text, &duration) != nil {
				return blank, mustBe(field, "a number of nanoseconds")
			}
			return protoreflect.ValueOf(durationpb.New(duration).ProtoReflect()), nil
		}
		return blank, decodeMessage(text, value)
	}
	return blank, fmt.Errorf("%s has a type that the contract does not use", field.JSONName())
}

func mustBe(field protoreflect.FieldDescriptor, kind string) error {
	return fmt.Errorf("%s must be %s", field.JSONName(), kind)
}

func decodeScalar[T any](text []byte, field protoreflect.FieldDescriptor, kind string) (protoreflect.Value, error) {
	var value T
	if json.Unmarshal(text, &value) != nil {
		return protoreflect.Value{}, mustBe(field, kind)
	}
	return protoreflect.ValueOf(value), nil
}

// decodeEnum gives an undeclared number for an unknown spelling. The server refuses
// that itself, after it has checked the caller and the target.
func decodeEnum(text []byte, field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	given, err := decodeScalar[string](text, field, "a string")
	if err != nil {
		return given, err
	}
	values := field.Enum().Values()
	for i := range values.Len() {
		if spellingOf(values.Get(i)) == strings.TrimSpace(given.String()) {
			return protoreflect.ValueOfEnum(values.Get(i).Number()), nil
		}
	}
	return protoreflect.ValueOfEnum(-1), nil
}
