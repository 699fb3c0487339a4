package jfr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

const (
	headerSize = 68
	// The events with these ids are the chunk's own bookkeeping.
	metadataID, checkpointID = 0, 1
)

var errCut = errors.New("it is cut short")

// chunk is one of the self-contained parts that a recording is a sequence of.
type chunk struct {
	data           []byte
	start          time.Time
	duration       time.Duration
	startTicks     uint64
	ticksPerSecond float64
	classes        map[uint64]*class
	named          map[string]*class
	traces         traceTable
}

// openChunk reads the header, the classes and the constants of the chunk that
// data begins with.
func openChunk(data []byte, known *metadataCache) (*chunk, error) {
	switch {
	case len(data) >= len(Magic) && string(data[:len(Magic)]) != Magic:
		return nil, errors.New("it does not begin as a chunk does")
	case len(data) < headerSize:
		return nil, errCut
	}
	if major := binary.BigEndian.Uint16(data[4:]); major == 0 {
		return nil, errOracle
	} else if major > 2 {
		return nil, fmt.Errorf("it is in version %d of the format, not that of OpenJDK", major)
	}
	word := func(at int) uint64 { return binary.BigEndian.Uint64(data[at:]) }
	size, lastCheckpoint, metadata := word(8), word(16), word(24)
	if size > uint64(len(data)) || size <= headerSize || metadata == 0 || lastCheckpoint == 0 {
		return nil, errCut
	}
	k := &chunk{
		data: data[:size], start: time.Unix(0, int64(word(32))), duration: time.Duration(word(40)),
		startTicks: word(48), ticksPerSecond: float64(max(word(56), 1)), named: map[string]*class{},
	}
	body, id := k.event(metadata)
	if body.broken || id != metadataID {
		return nil, errMetadata
	}
	var err error
	if k.classes, err = known.classes(&body); err != nil {
		return nil, err
	}
	for _, class := range k.classes {
		k.named[class.name] = class
	}
	if err := k.indexConstants(lastCheckpoint); err != nil {
		return nil, err
	}
	for _, class := range k.classes {
		if len(class.listed) > 0 {
			class.pool = make(map[uint64]int, len(class.listed))
			for _, constant := range class.listed {
				class.pool[constant.key] = constant.at
			}
		}
	}
	k.traces = decodeTraces(k)
	return k, nil
}

// event returns the id of the event at a place, and a cursor over its body,
// whose data ends where the event does.
func (k *chunk) event(at uint64) (body cursor, id uint64) {
	if at < headerSize || at >= uint64(len(k.data)) {
		return cursor{broken: true}, 0
	}
	body = cursor{data: k.data, at: int(at)}
	size := body.number()
	id = body.number()
	if body.broken || size > uint64(len(k.data))-at || at+size < uint64(body.at) {
		return cursor{broken: true}, 0
	}
	body.data = k.data[:at+size]
	return body, id
}

// indexConstants notes where each constant is. Checkpoints hold them, and each
// checkpoint gives the distance to the one before.
func (k *chunk) indexConstants(at uint64) error {
	// Only a loop makes the chain longer than the chunk.
	for budget := len(k.data); budget > 0; {
		c, id := k.event(at)
		c.skipNumbers(2) // the time and the duration
		distance := c.number()
		c.byte() // its purpose
		for pools := c.count(); pools > 0 && !c.broken; pools-- {
			c.indexPool(k.classes[c.number()])
		}
		if c.broken || id != checkpointID {
			break
		}
		if distance == 0 {
			return nil
		}
		budget -= len(c.data) - int(at)
		at += distance
	}
	return errors.New("its table of stacks and names is damaged")
}

func (c *cursor) indexPool(k *class) {
	if k == nil {
		c.fail()
		return
	}
	constant := field{class: k, encoding: k.encoding()}
	for n := c.count(); n > 0 && !c.broken; n-- {
		key := c.number()
		k.listed = append(k.listed, constantOffset{key, c.at})
		c.skip(&constant, 0)
	}
}

// value is a constant or an event. The zero value stands for a missing one, and
// all its fields are missing too.
type value struct {
	chunk  *chunk
	class  *class
	record record
}

// constant looks a value up by its key.
func (k *chunk) constant(class *class, key uint64) value {
	if class == nil {
		return value{}
	}
	at, ok := class.pool[key]
	if !ok {
		return value{}
	}
	c := cursor{data: k.data, at: at}
	return value{k, class, c.record(class, make(record, 0, len(class.fields)))}
}

// field returns a field's declaration and contents, or nil.
func (v value) field(name string) (*field, uint64) {
	if v.class != nil {
		for i := range v.class.fields {
			if f := &v.class.fields[i]; f.name == name {
				return f, v.record[i]
			}
		}
	}
	return nil, 0
}

func (v value) number(name string) int64 {
	_, n := v.field(name)
	return int64(n)
}

// follow returns the constant that a field refers to.
func (v value) follow(name string) value {
	if f, key := v.field(name); f != nil {
		return v.chunk.constant(f.class, key)
	}
	return value{}
}

// text returns a field that is a string or refers to a symbol.
func (v value) text(name string) string {
	f, n := v.field(name)
	switch {
	case f == nil || f.array:
		return ""
	case f.encoding == asText:
		return v.chunk.text(int(n))
	case f.class.name == stringClass:
		return v.chunk.pooledText(n)
	}
	if at, ok := f.class.pool[n]; ok && len(f.class.fields) == 1 && f.class.fields[0].encoding == asText {
		return v.chunk.text(at)
	}
	return ""
}

func (k *chunk) text(at int) string {
	c := cursor{data: k.data, at: at}
	if c.byte() == pooledString {
		return k.pooledText(c.number())
	}
	c.at = at
	return c.text()
}

func (k *chunk) pooledText(key uint64) string {
	if class := k.named[stringClass]; class != nil {
		if at, ok := class.pool[key]; ok {
			c := cursor{data: k.data, at: at}
			return c.text()
		}
	}
	return ""
}

// span converts ticks of the chunk's clock.
func (k *chunk) span(ticks int64) time.Duration {
	return time.Duration(float64(ticks) / k.ticksPerSecond * 1e9)
}
