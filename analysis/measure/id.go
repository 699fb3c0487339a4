package measure

import "slices"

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
	// Both start on the stack, since large files need a great many keys.
	names, text := make([]string, 0, 8), append(make([]byte, 0, 128), id.Name...)
	for name := range id.Params {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		text = append(append(append(append(text, between...), name...), equals...), id.Params[name]...)
	}
	return string(text)
}
