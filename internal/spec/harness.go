// Package spec is the experiment as data: how a harness is written as JSON, and
// what makes two experiments the same. docs/formats.md describes the value.
package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Version is that of the value. A newer one is refused rather than half understood.
const Version = 1

var (
	types = map[string]reflect.Type{}
	kinds = map[reflect.Type]string{}
)

// Register declares that harnesses of type T are data, stored under a kind's name.
func Register[T any](kind string) {
	types[kind], kinds[reflect.TypeFor[T]()] = reflect.TypeFor[T](), kind
}

// Harness holds a harness, and is written as its fields beside its "kind". One
// that is code rather than data is written as null.
type Harness struct{ Value any }

// Kind returns the harness's kind, or "" if it is not data: if its type is not
// registered, or it holds an interface such as a file system.
func (h Harness) Kind() string {
	kind := kinds[reflect.TypeOf(h.Value)]
	if kind == "" {
		return ""
	}
	for _, field := range reflect.ValueOf(h.Value).Fields() {
		if field.Kind() == reflect.Interface && !field.IsNil() {
			return ""
		}
	}
	return kind
}

// MarshalJSON implements [json.Marshaler].
func (h Harness) MarshalJSON() ([]byte, error) {
	kind := h.Kind()
	if kind == "" {
		return []byte("null"), nil
	}
	fields, err := json.Marshal(h.Value)
	if err != nil || len(fields) == len("{}") {
		return fmt.Appendf(nil, `{"kind":%q}`, kind), err
	}
	return fmt.Appendf(nil, `{"kind":%q,%s`, kind, fields[1:]), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (h *Harness) UnmarshalJSON(data []byte) error {
	var head *struct{ Kind string }
	if err := json.Unmarshal(data, &head); err != nil || head == nil {
		return err
	}
	if types[head.Kind] == nil {
		return fmt.Errorf("this perfnb has no kind of benchmark called %q; upgrade it", head.Kind)
	}
	value := reflect.New(types[head.Kind])
	err := json.Unmarshal(data, value.Interface())
	h.Value = value.Elem().Interface()
	return err
}

// HoldsCode reports whether an experiment's value has a harness, at any depth, that is code
// rather than data.
func HoldsCode(value json.RawMessage) bool {
	for {
		var outer struct{ Harness json.RawMessage }
		if json.Unmarshal(value, &outer) != nil || outer.Harness == nil {
			return false
		}
		if value = outer.Harness; string(value) == "null" {
			return true
		}
	}
}
