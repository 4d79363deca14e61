package contractjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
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
		value, err := decodeValue(raw, field)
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

// decodeValue covers the kinds of field that request bodies have.
func decodeValue(text []byte, field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	if !field.IsList() {
		switch field.Kind() {
		case protoreflect.StringKind:
			return decodeScalar[string](text, field, "a string")
		case protoreflect.Int64Kind:
			return decodeScalar[int64](text, field, "a 64-bit integer")
		case protoreflect.EnumKind:
			return decodeEnum(text, field)
		}
	}
	return protoreflect.Value{}, fmt.Errorf("this gateway cannot read %s", field.JSONName())
}

func decodeScalar[T any](text []byte, field protoreflect.FieldDescriptor, kind string) (protoreflect.Value, error) {
	var value T
	if json.Unmarshal(text, &value) != nil {
		return protoreflect.Value{}, fmt.Errorf("%s must be %s", field.JSONName(), kind)
	}
	return protoreflect.ValueOf(value), nil
}

func decodeEnum(text []byte, field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	given, err := decodeScalar[string](text, field, "a string")
	if err != nil {
		return given, err
	}
	wanted := strings.TrimSpace(given.String())
	if wanted == "" {
		return field.Default(), nil
	}
	var spellings []string
	values := field.Enum().Values()
	for i := 1; i < values.Len(); i++ {
		spelling := spellingOf(values.Get(i))
		if spelling == wanted {
			return protoreflect.ValueOfEnum(values.Get(i).Number()), nil
		}
		spellings = append(spellings, spelling)
	}
	return protoreflect.Value{}, fmt.Errorf("%s must be one of %s; got %q",
		field.JSONName(), strings.Join(spellings, ", "), wanted)
}
