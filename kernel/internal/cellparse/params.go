package cellparse

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Param is one line of a %%params cell. Note is its comment.
type Param struct{ Name, Value, Note string }

// paramLine matches a name, a value that may be quoted, and a comment. A # inside
// a word, as in a URL, starts no comment.
var paramLine = regexp.MustCompile(`^([A-Za-z_]\w*)\s*=\s*?(?:\s*("(?:\\.|[^"\\])*")|\s*'([^']*)'|(.*?))(?:\s+#\s*(.*))?$`)

// Params reads the body of a %%params cell, which starts at line 2.
func Params(body string) (params []Param, err error) {
	for i, line := range strings.Split(body, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		parts := paramLine.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("line %d: %q is not NAME = VALUE, with a name made of letters, digits and _", i+2, line)
		}
		p := Param{Name: parts[1], Value: parts[3] + strings.TrimSpace(parts[4]), Note: parts[5]}
		if parts[2] != "" {
			if p.Value, err = strconv.Unquote(parts[2]); err != nil {
				return nil, fmt.Errorf("line %d: %s is not a Go string; single quotes keep backslashes as they are", i+2, parts[2])
			}
		}
		if slices.ContainsFunc(params, func(other Param) bool { return other.Name == p.Name }) {
			return nil, fmt.Errorf("line %d: %s is declared twice; remove one", i+2, p.Name)
		}
		params = append(params, p)
	}
	return params, nil
}

// Override returns the parameter with another value, and a note of the notebook's own.
func (p Param) Override(value string) Param {
	if value != p.Value {
		p.Value, p.Note = value, strings.TrimSpace(fmt.Sprintf("%s (set for this run; the notebook has %q)", p.Note, p.Value))
	}
	return p
}
