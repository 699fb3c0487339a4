package measure

import (
	"maps"
	"slices"
)

// ID identifies a row: a benchmark's name and its parameters.
type ID struct {
	Name   string            `json:"name"`
	Params map[string]string `json:"params,omitempty"`
}

// String returns the name followed by the parameters in alphabetical order,
// such as "equals size=64". It is for people: use [ID.Key] to match rows.
func (id ID) String() string { return id.join(" ", "=") }

// Key returns a string that is equal for equal IDs and for no others.
func (id ID) Key() string { return id.join("\x00", "\x01") }

func (id ID) join(between, equals string) string {
	if len(id.Params) == 0 {
		return id.Name
	}
	text := id.Name
	for _, name := range slices.Sorted(maps.Keys(id.Params)) {
		text += between + name + equals + id.Params[name]
	}
	return text
}
