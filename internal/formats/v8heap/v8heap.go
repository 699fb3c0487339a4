// Package v8heap reads the object graph of a V8 heap snapshot, as Node.js and
// Chromium write it.
//
// A snapshot is JSON: flat arrays of numbers for nodes and for edges, a table of
// strings, and a "meta" object that says what each number means.
package v8heap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

type file struct {
	Snapshot struct {
		Meta struct {
			NodeFields []string          `json:"node_fields"`
			NodeTypes  []json.RawMessage `json:"node_types"`
			EdgeFields []string          `json:"edge_fields"`
			EdgeTypes  []json.RawMessage `json:"edge_types"`
		} `json:"meta"`
		NodeCount int `json:"node_count"`
		EdgeCount int `json:"edge_count"`
	} `json:"snapshot"`
	Nodes   numbers  `json:"nodes"`
	Edges   numbers  `json:"edges"`
	Strings []string `json:"strings"`
}

// numbers is an array of whole numbers. One too large to be an index, as an
// object's size can be, is read as the largest uint32.
type numbers []uint32

// UnmarshalJSON is given valid JSON, and is several times as fast as reflection.
func (n *numbers) UnmarshalJSON(data []byte) error {
	*n = make(numbers, 0, bytes.Count(data, []byte(","))+1)
	value, digits := uint64(0), false
	for i, c := range data {
		switch {
		case i > 0 && c >= '0' && c <= '9':
			value, digits = min(10*value+uint64(c-'0'), math.MaxUint32), true
		case c == ',' || c == ']' || c <= ' ' || (c == '[' && i == 0):
			if digits {
				*n = append(*n, uint32(value))
			}
			value, digits = 0, false
		default:
			return fmt.Errorf("entry %d of its nodes or edges is not a whole number", len(*n))
		}
	}
	return nil
}

// table is the nodes or the edges: rows of numbers, each with a kind and a name.
type table struct {
	values []uint32
	width  int
	kinds  []string
	// The columns. link is a node's count of edges, or an edge's target.
	kind, name, link int
}

func newTable(what string, values []uint32, count int, fields []string, types []json.RawMessage, name, link string) (*table, error) {
	t := &table{
		values: values, width: len(fields),
		kind: slices.Index(fields, "type"), name: slices.Index(fields, name), link: slices.Index(fields, link),
	}
	if min(t.kind, t.name, t.link) < 0 || t.kind >= len(types) || json.Unmarshal(types[t.kind], &t.kinds) != nil {
		return nil, corrupt("snapshot.meta does not describe the %ss", what)
	}
	if len(t.kinds) > 0 && t.kinds[len(t.kinds)-1] == "sliced string" {
		// Up to Node 8, V8 wrote these two kinds of node without listing them.
		t.kinds = append(t.kinds, "symbol", "simd value")
	}
	if len(values)%t.width != 0 || t.len() != count {
		return nil, corrupt("it declares %d %ss of %d numbers each, and holds %d numbers", count, what, t.width, len(values))
	}
	for i := range count {
		if int(t.at(i, t.kind)) >= len(t.kinds) {
			return nil, corrupt("%s %d has an unknown type", what, i)
		}
	}
	return t, nil
}

func (t *table) len() int                  { return len(t.values) / t.width }
func (t *table) at(row, column int) uint32 { return t.values[row*t.width+column] }
func (t *table) kindOf(row int) string     { return t.kinds[t.at(row, t.kind)] }

func corrupt(format string, args ...any) error {
	return fmt.Errorf("the snapshot is corrupt: %s; take it or copy it again", fmt.Sprintf(format, args...))
}

// Parse returns the graph of a snapshot in UTF-8. Every node is an object, the
// first is the root, and weak edges are left out.
//
// The graph holds no text from the program's data. A node of any kind but an
// object is known by its kind alone, and a property keeps its name only where
// it looks like a field and not like a dictionary's key.
func Parse(data []byte) (*heapshape.Graph, error) {
	var f file
	err := json.Unmarshal(data, &f)
	meta := f.Snapshot.Meta
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax) && strings.HasPrefix(syntax.Error(), "unexpected end"):
		return nil, fmt.Errorf("the snapshot is truncated: it ends at byte %d, inside its JSON; "+
			"check that the program finished writing it and that the disk was not full", len(data))
	case syntax != nil:
		return nil, corrupt("its JSON breaks at byte %d", syntax.Offset)
	case meta.NodeFields == nil:
		return nil, errors.New("this JSON is not a V8 heap snapshot, as it has no snapshot.meta; " +
			"write one with v8.writeHeapSnapshot() or the Memory panel of DevTools")
	case err != nil:
		return nil, corrupt("%v", err)
	}
	nodes, err := newTable("node", f.Nodes, f.Snapshot.NodeCount, meta.NodeFields, meta.NodeTypes, "name", "edge_count")
	if err != nil {
		return nil, err
	}
	edges, err := newTable("edge", f.Edges, f.Snapshot.EdgeCount, meta.EdgeFields, meta.EdgeTypes, "name_or_index", "to_node")
	if err != nil {
		return nil, err
	}
	if nodes.len() == 0 || len(nodes.values) >= math.MaxUint32 || edges.len() > heapshape.MaxReferences {
		return nil, corrupt("it has %d nodes and %d edges", nodes.len(), edges.len())
	}
	g, err := link(nodes, edges)
	if err != nil {
		return nil, err
	}
	if err := name(g, nodes, edges, f.Strings); err != nil {
		return nil, err
	}
	return g, nil
}

// link builds a graph without names. Each edge keeps its row as its place in Refs.
func link(nodes, edges *table) (*heapshape.Graph, error) {
	g := &heapshape.Graph{
		Start: make([]uint32, nodes.len()+1), Refs: make([]uint32, edges.len()), Type: make([]uint32, nodes.len()),
		Roots: []heapshape.Root{{Object: 0, Kind: "root"}},
	}
	total := 0
	for node := range nodes.len() {
		total += int(nodes.at(node, nodes.link))
		g.Start[node+1] = uint32(total)
	}
	if total != edges.len() {
		return nil, corrupt("its nodes claim %d edges, and it holds %d", total, edges.len())
	}
	for edge := range g.Refs {
		to := int(edges.at(edge, edges.link))
		if to%nodes.width != 0 || to >= len(nodes.values) {
			return nil, corrupt("edge %d leads to no node", edge)
		}
		g.Refs[edge] = uint32(to / nodes.width)
		if edges.kindOf(edge) == "weak" {
			g.Refs[edge] = heapshape.Null
		}
	}
	return g, nil
}
