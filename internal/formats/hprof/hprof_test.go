package hprof

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/internal/formats/javaname"
)

// Package gctrace tests this reader on dumps from real JVMs. The ones here are
// written from the format's description, in forms that no current JVM writes.

// id is an identifier, whose width depends on the dump.
type id uint64

type writer struct{ idSize int }

// bytes encodes values: an int takes four bytes.
func (w writer) bytes(values ...any) []byte {
	var b []byte
	for _, value := range values {
		switch v := value.(type) {
		case id:
			b = append(b, binary.BigEndian.AppendUint64(nil, uint64(v))[8-w.idSize:]...)
		case int:
			b = binary.BigEndian.AppendUint32(b, uint32(v))
		case string:
			b = append(b, v...)
		default:
			b, _ = binary.Append(b, binary.BigEndian, v)
		}
	}
	return b
}

func (w writer) record(tag byte, values ...any) []byte {
	body := w.bytes(values...)
	return w.bytes(tag, 0, len(body), body)
}

func (w writer) class(self, super, loader id, lists ...any) []byte {
	return w.bytes(byte(0x20), self, 0, super, loader, id(0), id(0), id(0), id(0), 0, w.bytes(lists...))
}

func (w writer) instance(self, class id, fields ...any) []byte {
	body := w.bytes(fields...)
	return w.bytes(byte(0x21), self, 0, class, len(body), body)
}

// Identifiers of the sample's classes, which serve for their names too.
const (
	base, node, nodeArray, byteArray id = 0x1000, 0x1008, 0x1010, 0x1018
	owner, next, size, first         id = 1, 2, 3, 4
)

func (w writer) heap() [][]byte {
	const object, integer, none, one, two = byte(2), byte(10), uint16(0), uint16(1), uint16(2)
	return [][]byte{
		w.bytes(byte(0x05), node),
		w.bytes(byte(0x03), id(0x2020), 1, 0),
		w.bytes(byte(0x01), id(0x9999), id(1)), // a root that is not in the dump
		// An instance may come before its class.
		w.instance(0x2000, node, 7, id(0x2020), id(0x2040)),
		w.class(base, 0, 0, none, none, one, owner, object),
		w.class(node, base, 0x2040, one, one, integer, 5, two, size, integer, 1, first, object, id(0x2000), two, size, integer, next, object),
		w.class(nodeArray, 0, 0, none, none, none),
		w.class(byteArray, 0, 0, none, none, none),
		w.class(byteArray, 0, 0, none, none, none),
		w.instance(0x2020, node, 8, id(0), id(0x7777)), // a reference to nothing in the dump
		w.bytes(byte(0x23), id(0x2040), 0, 6, byte(8), "secret"),
		w.bytes(byte(0x22), id(0x2063), 0, 3, nodeArray, id(0x2020), id(0), id(0x2000)),
	}
}

func (w writer) file(segmented bool, heap [][]byte) []byte {
	file := w.bytes("JAVA PROFILE 1.0.2\x00", w.idSize, uint64(0))
	for i, name := range []string{"p/Base", "p/Node", "[Lp/Node;", "[B"} {
		class := base + id(8*i)
		file = slices.Concat(file, w.record(0x01, class, name), w.record(0x02, i, class, 0, class))
	}
	for i, name := range []string{"owner", "next", "size", "first"} {
		file = append(file, w.record(0x01, owner+id(i), name)...)
	}
	file = append(file, w.record(0x05, 1, 1, 0)...)
	if !segmented {
		return append(file, w.record(0x0C, slices.Concat(heap...))...)
	}
	for part := range slices.Chunk(heap, 5) {
		file = append(file, w.record(0x1C, slices.Concat(part...))...)
	}
	return append(file, w.record(0x2C)...)
}

func sample() []byte { return writer{8}.file(true, writer{8}.heap()) }

func describe(g *heapshape.Graph) []string {
	lines := []string{fmt.Sprint(g.Roots)}
	for object := range uint32(g.Len()) {
		line := fmt.Sprintf("%d %s:", object, g.TypeNames[g.Type[object]])
		for slot, to := range g.Refs[g.Start[object]:g.Start[object+1]] {
			if to != heapshape.Null {
				line += fmt.Sprintf(" %s=%d", g.Field(object, slot), to)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEveryFormOfADumpGivesTheSameGraph(t *testing.T) {
	want := []string{
		"[{2 system class} {5 stack frame}]",
		"0 p.Node: next=5 owner=6 <class>=2",
		"1 class p.Base:",
		"2 class p.Node: first=0 <superclass>=1 <loader>=6",
		"3 class p.Node[]:",
		"4 class byte[]:",
		"5 p.Node: <class>=2",
		"6 byte[]: <class>=4",
		"7 p.Node[]: []=5 []=0 <class>=3",
	}
	for _, w := range []writer{{4}, {8}} {
		for _, segmented := range []bool{false, true} {
			g, err := Parse(w.file(segmented, w.heap()))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, describe(g)); diff != "" {
				t.Errorf("%d-byte identifiers, segmented %v: %s", w.idSize, segmented, diff)
			}
		}
	}
}

func TestADumpCutAnywhereIsCalledTruncated(t *testing.T) {
	for _, file := range [][]byte{sample(), writer{4}.file(false, writer{4}.heap())} {
		for n := len(magic); n < len(file); n++ {
			if _, err := Parse(file[:n]); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("truncated: it ends at byte %d", n)) {
				t.Fatalf("cut at %d of %d: %v", n, len(file), err)
			}
		}
	}
}

func TestCorruptDumpsAreExplained(t *testing.T) {
	w := writer{8}
	with := func(records ...[]byte) []byte { return w.file(true, append(w.heap(), records...)) }
	const none = uint16(0)
	for want, file := range map[string][]byte{
		"not an HPROF":             []byte("PK\x03\x04"),
		"hprof-conv":               bytes.Replace(sample(), []byte("1.0.2"), []byte("1.0.3"), 1),
		"3 bytes, not 4 or 8":      writer{3}.file(true, nil),
		"no record has the tag":    append(sample(), make([]byte, 20)...),
		"second heap dump":         append(sample(), w.record(0x0C)...),
		"tag 0x77":                 with([]byte{0x77}),
		"tag 0x23":                 with(w.bytes(byte(0x23), id(0x3000), 0, 1, byte(3), "x")),
		"left in its segment":      with(w.bytes(byte(0x22), id(0x3000), 0, 1<<31, nodeArray)),
		"already in use":           with(w.instance(0x2000, node, 7, id(0), id(0))),
		"others of its class":      with(w.instance(0x3000, node, 7)),
		"not what its class":       with(w.instance(0x3000, base, 7)),
		"class or superclass is":   with(w.instance(0x3000, 0x5000)),
		"more than 2000 superclas": with(w.class(0x5000, 0x5000, 0, none, none, none), w.instance(0x3000, 0x5000)),
	} {
		if _, err := Parse(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v does not mention %q", err, want)
		}
	}
}

func TestNoLengthFieldCausesALargeAllocation(t *testing.T) {
	var before, after runtime.MemStats
	for at := range len(sample()) - 4 {
		file := sample()
		copy(file[at:], "\x7f\xff\xff\xff")
		runtime.ReadMemStats(&before)
		_, err := Parse(file)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<18 {
			t.Fatalf("a large number at byte %d took %d bytes (%v)", at, used, err)
		}
	}
}

func TestTheIndexFindsIdentifiersInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, want := newIndex(), map[uint64]uint32{}
	address := uint64(1 << 20)
	for range 100_000 {
		switch random.IntN(40) {
		case 0:
			address = 8 + 8*random.Uint64N(1<<20)
		case 1:
			address += 3
		default:
			address += 8 * random.Uint64N(8)
		}
		number, taken := want[address]
		if !taken {
			number = heapshape.Null
			want[address] = x.count
		}
		if got := x.find(address); got != number || x.add(address, random.IntN(50) == 0) == taken {
			t.Fatalf("identifier %#x: found %d, want %d", address, got, number)
		}
	}
	for address, number := range want {
		if got := x.find(address); got != number {
			t.Fatalf("identifier %#x: found %d, want %d", address, got, number)
		}
	}
}

func TestNamesReadAsInSourceCode(t *testing.T) {
	for raw, want := range map[string]string{
		"java/util/Map$Entry": "java.util.Map$Entry", "[[I": "int[][]", "[LI;": "I[]", "byte[]": "byte[]",
		"Größe": "Größe", "\xed\xa0\xb5\xed\xb2\x9c": "𝒜", "a\x1b\xff": "a\ufffd\ufffd",
	} {
		if got := javaname.Class(decodeName([]byte(raw))); got != want {
			t.Errorf("%q became %q, want %q", raw, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample())
	f.Add(writer{4}.file(false, writer{4}.heap()))
	f.Fuzz(func(t *testing.T, file []byte) {
		g, err := Parse(file)
		if err != nil {
			return
		}
		describe(g)
		if shape, err := heapshape.Analyze(g, heapshape.Options{}); err == nil && shape.Live > shape.Objects {
			t.Fatalf("%d of %d objects are live", shape.Live, shape.Objects)
		}
	})
}
