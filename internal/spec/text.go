package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// walk calls visit for each string, number and boolean of a value, in a fixed
// order, and returns the value with visit's results in their places. A path is
// like harness.arms[1].dir, and inHarness says that its last step is a harness's field.
func walk(value json.RawMessage, visit func(path string, inHarness bool, leaf any) any) json.RawMessage {
	var descend func(path string, inHarness bool, node any) any
	descend = func(path string, inHarness bool, node any) any {
		switch node := node.(type) {
		case nil:
		case map[string]any:
			_, isHarness := node["kind"].(string)
			for _, key := range slices.Sorted(maps.Keys(node)) {
				node[key] = descend(path+"."+key, isHarness, node[key])
			}
		case []any:
			for i := range node {
				node[i] = descend(fmt.Sprintf("%s[%d]", path, i), false, node[i])
			}
		default:
			return visit(path[min(1, len(path)):], inHarness, node)
		}
		return node
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return value
	}
	changed, _ := json.Marshal(descend("", false, tree)) // It was JSON.
	return changed
}

// Rewrite passes each string of a value, with its path, through a function.
func Rewrite(value json.RawMessage, change func(path, text string) string) json.RawMessage {
	return walk(value, func(path string, _ bool, leaf any) any {
		if text, ok := leaf.(string); ok {
			return change(path, text)
		}
		return leaf
	})
}

// Lines returns all of a value for people to read, as "path: text".
func Lines(value json.RawMessage) (lines []string) {
	walk(value, func(path string, _ bool, leaf any) any {
		lines = append(lines, strings.ReplaceAll(fmt.Sprint(path, ": ", leaf), "\n", "\n    "))
		return leaf
	})
	return lines
}

var envEntry = regexp.MustCompile(`(harness|\])\.env\[\d+\]$`)

// RewriteEnv passes each entry of a harness's environment through a function.
func RewriteEnv(value json.RawMessage, change func(entry string) string) json.RawMessage {
	return Rewrite(value, func(path, text string) string {
		if envEntry.MatchString(path) {
			return change(text)
		}
		return text
	})
}
