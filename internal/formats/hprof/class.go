package hprof

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

const (
	// maxAncestors bounds a chain of superclasses, and so catches a cycle.
	maxAncestors = 2000
	// maxName is the most bytes of a name that are kept.
	maxName = 512
)

// class is what the dump says about one class.
type class struct {
	id, nameID, super uint64
	// number is the class's place in dump.classList.
	number uint32
	// at is where the class's record starts, and object is the class's own number
	// in the graph. Without a record they are 0 and Null.
	at     int
	object uint32
	// refs holds the identifiers in the static reference fields, which statics
	// names, and then those of the superclass and the loader.
	refs, statics []uint64
	// fields lists the instance fields that the class itself declares.
	fields []field

	instances, instanceSize, firstInstance int
	// offsets locates the reference fields in an instance, inherited ones too.
	offsets []int
}

type field struct {
	nameID uint64
	typ    byte
}

// classCache holds recently used classes, so that most objects need no map look-up.
type classCache [256]*class

func (cache *classCache) find(classes map[uint64]*class, id uint64) *class {
	c := &cache[id*hashMultiplier>>56]
	if *c == nil || (*c).id != id {
		*c = classes[id]
	}
	return *c
}

// class returns the class with an identifier, which it adds if it is new.
func (d *dump) class(id uint64) *class {
	c := d.recent.find(d.classes, id)
	if c == nil {
		c = &class{id: id, number: uint32(len(d.classList)), object: heapshape.Null}
		d.classes[id], d.classList = c, append(d.classList, c)
	}
	return c
}

// readClass fills c from the class record at the start of b, and returns the
// record's size as recordSize does.
func (d *dump) readClass(b []byte, c *class) int {
	at := 1 + 7*d.idSize + 8
	const constants, statics, fields = 0, 1, 2
	for list, keySize := range []int{constants: 2, statics: d.idSize, fields: d.idSize} {
		if at += 2; at > len(b) {
			return at
		}
		for range binary.BigEndian.Uint16(b[at-2:]) {
			key := at
			if at += keySize + 1; at > len(b) {
				return at
			}
			typ := b[at-1]
			if d.valueSize(typ) == 0 {
				return 0
			}
			if list == fields {
				c.fields = append(c.fields, field{d.id(b[key:]), typ})
				continue
			}
			if at += d.valueSize(typ); at > len(b) {
				return at
			}
			if list == statics && typ == typeObject {
				c.statics, c.refs = append(c.statics, d.id(b[key:])), append(c.refs, d.id(b[at-d.idSize:]))
			}
		}
	}
	c.super = d.id(b[5+d.idSize:])
	c.refs = append(c.refs, c.super, d.id(b[5+2*d.idSize:]))
	return at
}

// layOut finds the reference fields of a class's instances, and returns the
// identifiers of their names.
func (d *dump) layOut(c *class) (names []uint64, err error) {
	if c.instances == 0 {
		return nil, nil
	}
	size := 0
	for ancestor, n := c, 0; size <= c.instanceSize; n++ {
		if ancestor == nil || ancestor.at == 0 {
			return nil, corrupt(c.firstInstance, "an object's class or superclass is not in the dump")
		}
		if n > maxAncestors {
			return nil, corrupt(c.at, "a class has more than %d superclasses", maxAncestors)
		}
		for _, f := range ancestor.fields {
			if f.typ == typeObject {
				c.offsets, names = append(c.offsets, size), append(names, f.nameID)
			}
			size += d.valueSize(f.typ)
		}
		if ancestor.super == 0 {
			break
		}
		ancestor = d.classes[ancestor.super]
	}
	if size != c.instanceSize {
		return nil, corrupt(c.firstInstance, "an object has %d bytes of fields, which is not what its class declares", c.instanceSize)
	}
	return names, nil
}

// decodeName decodes the JVM's modified UTF-8, in which a character beyond
// U+FFFF is a pair of surrogates. What cannot be printed becomes U+FFFD.
func decodeName(b []byte) string {
	b = b[:min(len(b), maxName)]
	var name []byte
	for len(b) > 0 {
		if len(b) >= 6 && b[0] == 0xED && b[1]&0xF0 == 0xA0 && b[3] == 0xED {
			surrogate := func(b []byte) rune { return 0xD000 | rune(b[1]&0x3F)<<6 | rune(b[2]&0x3F) }
			name, b = append(name, string(utf16.DecodeRune(surrogate(b), surrogate(b[3:])))...), b[6:]
		} else {
			name, b = append(name, b[0]), b[1:]
		}
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(name))
}
