package v8heap

import (
	"regexp"
	"strings"
	"sync"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

// minUses is how many objects must have a property for its name to be shown.
// A rarer name may be a dictionary's key, and so the program's data.
const minUses = 8

// Unicode classes take milliseconds to compile, which every start of perfnb would pay.
var (
	identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_$#][\pL\pM\pN_$]{0,63}$`) })
	// className leaves off what V8 appends to a name, such as a window's address.
	className = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:system / |Node / |Detached )?[\pL_$][\pL\pM\pN_$.:]{0,127}`)
	})
	// rootGroup matches V8's own names for groups of roots, such as "(GC roots)".
	rootGroup = regexp.MustCompile(`^\([A-Za-z ]{1,40}\)$`)
)

// name gives a graph the names of its types and fields.
func name(g *heapshape.Graph, nodes, edges *table, texts []string) error {
	if err := nameTypes(g, nodes, texts); err != nil {
		return err
	}
	uses := make([]int, len(texts))
	for edge := range edges.len() {
		if kind := edges.kindOf(edge); !indexed(kind) {
			text := int(edges.at(edge, edges.name))
			if text >= len(texts) {
				return corrupt("edge %d has a name that is not among the strings", edge)
			}
			if kind == "property" {
				uses[text]++
			}
		}
	}
	// Only texts that could be names in source code outlive this function.
	names := make([]string, len(texts))
	for i, text := range texts {
		if text != "" && strings.Trim(text, "0123456789") == "" {
			names[i] = heapshape.Element
		} else if identifier().MatchString(text) {
			names[i] = text
		}
	}
	g.Field = func(object uint32, slot int) string {
		edge := int(g.Start[object]) + slot
		kind, text := edges.kindOf(edge), edges.at(edge, edges.name)
		if indexed(kind) {
			return heapshape.Element
		}
		// V8 names its internal edges, and source code names a context's variables.
		holder := g.TypeNames[g.Type[object]]
		fromCode := kind == "internal" || kind == "context" || holder == "global" || holder == "Window"
		if names[text] != "" && (fromCode || uses[text] >= minUses) {
			return names[text]
		}
		return "<unnamed>"
	}
	return nil
}

// indexed reports whether edges of a kind have an index in place of a name.
func indexed(kind string) bool { return kind == "element" || kind == "hidden" }

func nameTypes(g *heapshape.Graph, nodes *table, texts []string) error {
	byName := map[string]uint32{}
	byRow := map[[2]uint32]uint32{}
	for node := range nodes.len() {
		row := [2]uint32{nodes.at(node, nodes.kind), nodes.at(node, nodes.name)}
		if int(row[1]) >= len(texts) {
			return corrupt("node %d has a name that is not among the strings", node)
		}
		kind := nodes.kindOf(node)
		if !named(kind) {
			row[1] = 0
		}
		typ, ok := byRow[row]
		if !ok {
			name := typeName(kind, texts[row[1]])
			if typ, ok = byName[name]; !ok {
				typ = uint32(len(g.TypeNames))
				byName[name], g.TypeNames = typ, append(g.TypeNames, name)
			}
			byRow[row] = typ
		}
		g.Type[node] = typ
	}
	return nil
}

// named reports whether nodes of a kind are named after their class. Others,
// strings above all, are named after their contents.
func named(kind string) bool {
	return kind == "object" || kind == "native" || kind == "synthetic" || kind == "hidden"
}

func typeName(kind, name string) string {
	if kind == "synthetic" && rootGroup.MatchString(name) {
		return name
	}
	if class := className().FindString(name); named(kind) && class != "" && !strings.HasPrefix(name[len(class):], "/") {
		return class
	}
	return "(" + kind + ")"
}
