package contractjson

import (
	"encoding/json"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	jsonv1 "erun-status/gen/erun/json/v1"
)

// object is a JSON object that keeps its keys in order.
type object []member

type member struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			text = append(text, ',')
		}
		key, _ := json.Marshal(m.key)
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		text = append(append(append(text, key...), ':'), value...)
	}
	return append(text, '}'), nil
}

func rulesOf(field protoreflect.FieldDescriptor) *jsonv1.FieldRules {
	return proto.GetExtension(field.Options(), jsonv1.E_Field).(*jsonv1.FieldRules)
}

// spellingOf is empty for the zero value, and for a number that is not declared.
func spellingOf(value protoreflect.EnumValueDescriptor) string {
	if value == nil {
		return ""
	}
	return proto.GetExtension(value.Options(), jsonv1.E_Spelling).(string)
}

func objectOf(message protoreflect.Message) object {
	var members object
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if message.Has(field) || rulesOf(field).GetAlways() {
			members = append(members, member{field.JSONName(), fieldOf(field, message.Get(field))})
		}
	}
	return members
}

func fieldOf(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch {
	case field.IsList():
		list := make([]any, value.List().Len())
		for i := range list {
			list[i] = valueOf(field, value.List().Get(i))
		}
		return list
	case field.IsMap():
		entries := map[string]any{}
		for key, element := range value.Map().Range {
			entries[key.String()] = valueOf(field.MapValue(), element)
		}
		return entries
	}
	return valueOf(field, value)
}

func valueOf(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	if field.Enum() != nil {
		return spellingOf(field.Enum().Values().ByNumber(value.Enum()))
	}
	if field.Message() == nil {
		return value.Interface()
	}
	switch message := value.Message().Interface().(type) {
	case *timestamppb.Timestamp:
		if message == nil {
			return time.Time{}
		}
		return message.AsTime().Truncate(time.Second)
	case *durationpb.Duration:
		if rulesOf(field).GetNanoseconds() {
			return message.AsDuration().Nanoseconds()
		}
	}
	return objectOf(value.Message())
}
