package jfr

import (
	"encoding/binary"
	"math/bits"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

// traceTable holds a chunk's stack traces. They are most of a recording's
// bytes, so they are decoded apart from the profile, several chunks at a time.
type traceTable struct {
	byKey map[uint64]storedTrace
	// calls holds the traces end to end, innermost first, as indexes of frames.
	calls  []int32
	frames []hotspots.Frame
}

type storedTrace struct {
	start, end int
	truncated  bool
}

// position is a line of a method, in a type of frame.
type position struct{ method, line, frameType uint64 }

type traceDecoder struct {
	traceTable
	chunk *chunk
	names methodNames
	// methods holds the index of a frame of each method.
	methods map[uint64]int32
	indexes map[position]int32
	// fields is the frame being read, and the numbers are positions in it.
	fields                  record
	method, line, frameType int
	// recent remembers frames by their bytes, which spares decoding most of them.
	recent [1 << recentBits]encodedFrame
}

const recentBits, methodClass = 14, "jdk.types.Method"

type encodedFrame struct {
	first, second uint64
	// index is one more than the frame's, so that 0 is an empty slot.
	index int32
}

func decodeTraces(k *chunk) traceTable {
	class := k.named["jdk.types.StackTrace"]
	if class == nil {
		return traceTable{}
	}
	frames, truncated := class.index("frames"), class.index("truncated")
	if frames < 0 || !class.fields[frames].array || class.fields[frames].encoding != asStructure {
		return traceTable{}
	}
	var methods int
	if class := k.named[methodClass]; class != nil {
		methods = len(class.pool)
	}
	d := &traceDecoder{chunk: k, names: newMethodNames(), methods: make(map[uint64]int32, methods), indexes: make(map[position]int32, 2*methods)}
	d.frames = make([]hotspots.Frame, 0, 2*methods)
	frame := class.fields[frames].class
	d.method, d.line, d.frameType = frame.index("method"), frame.index("lineNumber"), frame.index("type")
	d.byKey = make(map[uint64]storedTrace, len(class.pool))
	d.calls = make([]int32, 0, len(k.data)/8)
	// In the order of the file, so that reading it is sequential and repeatable.
	var fields record
	for _, constant := range class.listed {
		c := cursor{data: k.data, at: constant.at}
		fields = c.record(class, fields)
		c.at = int(fields[frames])
		start := len(d.calls)
		d.decode(&c, frame)
		d.byKey[constant.key] = storedTrace{start, len(d.calls), fields.at(truncated) != 0}
	}
	return d.traceTable
}

// decode adds the frames of one trace.
func (d *traceDecoder) decode(c *cursor, frame *class) {
	for n := c.count(); n > 0 && !c.broken; n-- {
		var slot *encodedFrame
		var seen encodedFrame
		var size int
		if frame.numbers == 4 && c.at+16 <= len(c.data) {
			seen, size = fourNumbers(c.data[c.at:])
		}
		if size > 0 {
			slot = &d.recent[(seen.first^seen.second*31)*hashMultiplier>>(64-recentBits)]
			if slot.first == seen.first && slot.second == seen.second && slot.index > 0 {
				d.calls = append(d.calls, slot.index-1)
				c.at += size
				continue
			}
		}
		d.fields = c.record(frame, d.fields)
		index := d.index(position{d.fields.at(d.method), d.fields.at(d.line), d.fields.at(d.frameType)})
		if d.calls = append(d.calls, index); slot != nil {
			*slot = encodedFrame{seen.first, seen.second, index + 1}
		}
	}
}

// hashMultiplier spreads keys over a table, by Fibonacci hashing.
const hashMultiplier = 0x9e3779b97f4a7c15

// fourNumbers returns the bytes of the four integers that data begins with, and
// their size. That is 0 if they take more than 16 bytes, or one takes more than 8.
func fourNumbers(data []byte) (encodedFrame, int) {
	first, second := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
	// This gathers a bit for each byte that ends a number.
	const gather = 0x0002040810204081
	ends := uint32((^first&topBits)*gather>>56 | (^second&topBits)*gather>>56<<8)
	rest := ends & (ends - 1)
	rest &= rest - 1
	rest &= rest - 1
	size := bits.TrailingZeros32(rest) + 1
	if size > 16 {
		return encodedFrame{}, 0
	}
	run := ^ends & (1<<size - 1)
	run &= run >> 1
	run &= run >> 2
	if run&(run>>4) != 0 {
		return encodedFrame{}, 0
	}
	if size < 8 {
		return encodedFrame{first: first & (1<<(8*size) - 1)}, size
	}
	return encodedFrame{first: first, second: second & (1<<(8*(size-8)) - 1)}, size
}

// codes holds the types of frame by their descriptions. HotSpot calls a frame inlined
// if it shares its caller's place on the stack. Only async-profiler tells C1 apart.
var codes = map[string]hotspots.Code{"JIT compiled": hotspots.Compiled, "C1 compiled": hotspots.Compiled, "Inlined": hotspots.Inlined}

func (d *traceDecoder) index(at position) int32 {
	if index, ok := d.indexes[at]; ok {
		return index
	}
	var frame hotspots.Frame
	if sibling, ok := d.methods[at.method]; ok {
		frame = d.frames[sibling]
	} else {
		frame = d.names.frame(d.chunk.constant(d.chunk.named[methodClass], at.method))
		d.methods[at.method] = int32(len(d.frames))
	}
	frame.Line = max(0, int(int32(at.line)))
	frame.Code = codes[d.chunk.constant(d.chunk.named["jdk.types.FrameType"], at.frameType).text("description")]
	index := int32(len(d.frames))
	d.indexes[at], d.frames = index, append(d.frames, frame)
	return index
}
