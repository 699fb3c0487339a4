package v8heap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

// Package gctrace tests this reader on a snapshot from Node.js. This one is
// small enough to check by eye, and has its columns in another order.
const sample = `{"snapshot": {"meta": {
	"node_fields": ["name", "type", "self_size", "edge_count"],
	"node_types": ["string", ["synthetic", "object", "string"], "number", "number"],
	"edge_fields": ["type", "name_or_index", "to_node"],
	"edge_types": [["element", "property", "weak", "internal"], "string_or_number", "node"]},
	"node_count": 5, "edge_count": 5},
"nodes": [0,0,0,1, 1,1,16,2, 2,1,5000000000,2, 3,2,24,0, 2,1,16,0],
"edges": [0,77,4, 1,4,8, 2,0,16, 1,3,12, 3,5,12],
"strings": ["", "Window / https://secret.example", "Object", "secret", "cache", "1 / part of key (secret)"]}`

func TestASnapshotGivesItsGraphAndNoneOfItsData(t *testing.T) {
	g, err := Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for object := range uint32(g.Len()) {
		line := g.TypeNames[g.Type[object]]
		for slot, to := range g.Refs[g.Start[object]:g.Start[object+1]] {
			if to != heapshape.Null {
				line += fmt.Sprintf(" %s=%d", g.Field(object, slot), to)
			}
		}
		got = append(got, line)
	}
	if want := []string{"(synthetic) []=1", "Window cache=2", "Object <unnamed>=3 <unnamed>=3", "(string)", "Object"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The meta is that of Node 4, 6 and 8, whose v8-profiler.h has kSymbol = 12.
const oldSample = `{"snapshot":{"meta":{"node_fields":["type","name","id","self_size","edge_count","trace_node_id"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic","concatenated string","sliced string"],
"string","number","number","number","number","number"],"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"]},"node_count":2,"edge_count":1},
"nodes":[9,0,1,0,1,0, 12,1,3,32,0,0],"edges":[1,1,6],"strings":["","secret"]}`

func TestOldSnapshotsHaveKindsThatTheyDoNotList(t *testing.T) {
	g, err := Parse([]byte(oldSample))
	if err != nil || g.TypeNames[g.Type[1]] != "(symbol)" {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestBrokenSnapshotsAreExplained(t *testing.T) {
	change := func(from, to string) string { return strings.Replace(sample, from, to, 1) }
	for want, text := range map[string]string{
		"truncated: it ends at byte 400": sample[:400],
		"JSON breaks at byte":            change("0,77", "0 77"),
		"not a V8 heap snapshot":         `{"results": []}`,
		"no snapshot.meta":               `{"nodes": [{"id": 1}], "startTime": 0}`,
		"does not describe the edges":    change("to_node", "target"),
		"declares 4000000000 nodes":      change(`"node_count": 5`, `"node_count": 4000000000`),
		"claim 4294967299 edges":         change("0,0,0,1,", "0,0,0,99999999999,"),
		"not a whole number":             change("0,77", "0,-77"),
		"edge 0 leads to no node":        change("77,4", "77,5"),
		"edge 1 leads to no node":        change("1,4,8", "1,4,20"),
		"edge 0 has an unknown type":     change("[0,77", "[9,77"),
		"edge 1 has a name":              change("1,4,8", "1,40,8"),
		"node 0 has a name":              change("[0,0,0,1", "[40,0,0,1"),
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v does not mention %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(oldSample))
	f.Fuzz(func(t *testing.T, data []byte) {
		if g, err := Parse(data); err == nil {
			if _, err := heapshape.Analyze(g, heapshape.Options{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
