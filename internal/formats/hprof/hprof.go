// Package hprof reads the object graph of a Java heap dump.
//
// The format is described in OpenJDK's heapDumper.cpp. A dump is read twice:
// once to check it and to number its objects, and once to resolve references.
// Memory is allocated only for what the first pass has seen, never because a
// length field asks for it.
package hprof

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

const magic = "JAVA PROFILE "

// Tags of top-level records.
const (
	tagString    = 0x01
	tagLoadClass = 0x02
	tagLastPlain = 0x0E // the tags up to here are defined, and most are of no use to us
	tagDump      = 0x0C
	tagSegment   = 0x1C
	tagDumpEnd   = 0x2C
)

// recordHeader is the size of a record's tag, time and length.
const recordHeader = 9

// Detect reports whether a file that starts with head is an HPROF dump.
func Detect(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Parse returns the graph of a dump, which does not refer to data.
//
// The roots are the dump's root records. An object refers to what its reference
// fields or elements hold, weak referents included, and then to its class. A
// class refers to what its static fields hold, its superclass and its loader.
func Parse(data []byte) (*heapshape.Graph, error) {
	d := &dump{data: data, strings: map[uint64][]byte{}, classes: map[uint64]*class{}, index: newIndex()}
	start, err := d.readHeader()
	if err != nil {
		return nil, err
	}
	if err := d.readRecords(start); err != nil {
		return nil, err
	}
	if err := d.walk(span{0, len(data)}, d.indexRecord); err != nil {
		return nil, err
	}
	return d.link()
}

// dump is a file being read.
type dump struct {
	data   []byte
	idSize int
	// segments are the bodies of the records that hold the heap.
	segments []span
	strings  map[uint64][]byte
	classes  map[uint64]*class
	// classList holds the classes in the order of their first mention.
	classList []*class
	recent    classCache
	index     *index
	roots     []root
	// references counts those of arrays and classes, and each object's to its class.
	references     int
	checkpoints    []checkpoint
	nextCheckpoint int
}

type span struct{ from, to int }

type root struct {
	id   uint64
	kind string
}

func corrupt(at int, format string, args ...any) error {
	return fmt.Errorf("the dump is corrupt at byte %d: %s; take it or copy it again", at, fmt.Sprintf(format, args...))
}

func (d *dump) truncated(where string) error {
	return fmt.Errorf("the dump is truncated: it ends at byte %d, %s; "+
		"check that the JVM finished writing it and that the disk was not full", len(d.data), where)
}

// readHeader returns where the first record starts.
func (d *dump) readHeader() (int, error) {
	const versionEnd = len(magic + "1.0.2\x00")
	const size = versionEnd + 4 + 8
	if !Detect(d.data) {
		return 0, errors.New("not an HPROF heap dump")
	}
	if len(d.data) < size {
		return 0, d.truncated("inside its header")
	}
	switch version := string(d.data[len(magic):versionEnd]); version {
	case "1.0.1\x00", "1.0.2\x00":
	case "1.0.3\x00":
		return 0, errors.New("HPROF 1.0.3 is not supported; convert a dump from Android with hprof-conv")
	default:
		return 0, corrupt(len(magic), "the version is %q, not 1.0.1 or 1.0.2", version)
	}
	d.idSize = u4(d.data[versionEnd:])
	if d.idSize != 4 && d.idSize != 8 {
		return 0, corrupt(versionEnd, "identifiers have %d bytes, not 4 or 8", d.idSize)
	}
	return size, nil
}

// readRecords notes the names and finds the segments.
func (d *dump) readRecords(at int) error {
	open := false // a segment has been seen, and its end record has not
	for at < len(d.data) {
		if len(d.data)-at < recordHeader {
			return d.truncated(fmt.Sprintf("inside the record that starts at byte %d", at))
		}
		tag, from := d.data[at], at+recordHeader
		if tag == 0 || (tag > tagLastPlain && tag != tagSegment && tag != tagDumpEnd) {
			return corrupt(at, "no record has the tag 0x%02x", tag)
		}
		to := from + u4(d.data[at+5:])
		if to > len(d.data) {
			return d.truncated(fmt.Sprintf("but the record at byte %d claims %d bytes", at, to-from))
		}
		body := d.data[from:to]
		switch tag {
		case tagString:
			if len(body) < d.idSize {
				return corrupt(at, "a name's record is too short")
			}
			d.strings[d.id(body)] = body[d.idSize:]
		case tagLoadClass:
			if len(body) < 8+2*d.idSize {
				return corrupt(at, "a loaded class's record is too short")
			}
			d.class(d.id(body[4:])).nameID = d.id(body[8+d.idSize:])
		case tagDump, tagSegment:
			if len(d.segments) > 0 && !open {
				return fmt.Errorf("a second heap dump starts at byte %d; write each dump to a file of its own", at)
			}
			d.segments, open = append(d.segments, span{from, to}), tag == tagSegment
		case tagDumpEnd:
			open = false
		}
		at = to
	}
	switch {
	case open:
		return d.truncated("before the record that closes the heap")
	case len(d.segments) == 0:
		return d.truncated("before any object")
	}
	return nil
}

// indexRecord is the first pass over one record of the heap.
func (d *dump) indexRecord(at int, record []byte) error {
	if at >= d.nextCheckpoint {
		d.checkpoint(at)
	}
	id := d.id(record[1:])
	switch tag := record[0]; tag {
	case tagClass:
		c := d.class(id)
		if c.at != 0 {
			return nil // some JVMs write an array class more than once
		}
		c.at, c.object = at, d.index.count
		d.readClass(record, c)
		d.references += len(c.refs)
	case tagInstance:
		classID, fields := d.instance(record)
		c := d.class(classID)
		if c.instances == 0 {
			c.firstInstance, c.instanceSize = at, len(fields)
		} else if len(fields) != c.instanceSize {
			return corrupt(at, "an object has %d bytes of fields, and others of its class have %d", len(fields), c.instanceSize)
		}
		c.instances++
		d.references++
	case tagObjectArray:
		classID, elements := d.array(record)
		d.class(classID)
		for ; len(elements) > 0; elements = elements[d.idSize:] {
			if d.id(elements) != 0 {
				d.references++
			}
		}
		d.references++
	case tagPrimitiveArray:
		d.references++
	default:
		d.roots = append(d.roots, root{id, rootRecords[tag].kind})
		return nil
	}
	if d.index.count == heapshape.MaxObjects {
		return fmt.Errorf("the dump has more than %d objects, which is the limit; dump only live objects", heapshape.MaxObjects)
	}
	if id == 0 || !d.index.add(id, record[0] == tagClass) {
		return corrupt(at, "an object's identifier is null or already in use")
	}
	return nil
}

func (d *dump) id(b []byte) uint64 {
	if d.idSize == 8 {
		return binary.BigEndian.Uint64(b)
	}
	return uint64(binary.BigEndian.Uint32(b))
}

func u4(b []byte) int { return int(binary.BigEndian.Uint32(b)) }
