package hprof

// Tags of the records inside a heap dump, other than roots.
const (
	tagClass          = 0x20
	tagInstance       = 0x21
	tagObjectArray    = 0x22
	tagPrimitiveArray = 0x23
)

// rootRecords gives the kind of each root record, and how many identifiers and
// 4-byte numbers it holds. The first identifier is the root.
var rootRecords = [256]struct {
	kind         string
	ids, numbers int
}{
	0xFF: {"unknown root", 1, 0},
	0x01: {"JNI global", 2, 0},
	0x02: {"JNI local", 1, 2},
	0x03: {"stack frame", 1, 2},
	0x04: {"native stack", 1, 1},
	0x05: {"system class", 1, 0},
	0x06: {"thread block", 1, 1},
	0x07: {"held monitor", 1, 0},
	0x08: {"thread", 1, 2},
}

// typeObject is the type code of a reference.
const typeObject = 2

// primitives describes the other type codes. An undefined one has size 0.
var primitives = [256]struct {
	name string
	size int
}{
	4: {"boolean", 1}, 5: {"char", 2}, 6: {"float", 4}, 7: {"double", 8},
	8: {"byte", 1}, 9: {"short", 2}, 10: {"int", 4}, 11: {"long", 8},
}

// walk visits each record of the heap within a span, tag included, once it is
// known to be whole.
func (d *dump) walk(within span, visit func(at int, record []byte) error) error {
	for _, segment := range d.segments {
		for at, end := max(segment.from, within.from), min(segment.to, within.to); at < end; {
			rest := d.data[at:segment.to]
			size := d.recordSize(rest)
			if size == 0 {
				return corrupt(at, "the record with the tag 0x%02x is of an unknown kind or type", rest[0])
			}
			if size > len(rest) {
				return corrupt(at, "a record of %d bytes or more has only %d left in its segment", size, len(rest))
			}
			if err := visit(at, rest[:size]); err != nil {
				return err
			}
			at += size
		}
	}
	return nil
}

// recordSize returns the size of the record at the start of b, which is more
// than len(b) if the record is cut short, or 0 if it makes no sense.
func (d *dump) recordSize(b []byte) int {
	afterSerial := 1 + d.idSize + 4
	switch b[0] {
	case tagInstance:
		header := afterSerial + d.idSize + 4
		if len(b) < header {
			return header
		}
		return header + u4(b[header-4:])
	case tagObjectArray:
		header := afterSerial + 4 + d.idSize
		if len(b) < header {
			return header
		}
		return header + u4(b[afterSerial:])*d.idSize
	case tagPrimitiveArray:
		header := afterSerial + 4 + 1
		if len(b) < header {
			return header
		}
		if size := primitives[b[header-1]].size; size > 0 {
			return header + u4(b[afterSerial:])*size
		}
	case tagClass:
		return d.readClass(b, &class{})
	default:
		if r := rootRecords[b[0]]; r.ids > 0 {
			return 1 + r.ids*d.idSize + 4*r.numbers
		}
	}
	return 0
}

func (d *dump) instance(record []byte) (class uint64, fields []byte) {
	return d.id(record[5+d.idSize:]), record[9+2*d.idSize:]
}

func (d *dump) array(record []byte) (class uint64, elements []byte) {
	return d.id(record[9+d.idSize:]), record[9+2*d.idSize:]
}

// valueSize returns the size of a value of a type, or 0 if there is no such type.
func (d *dump) valueSize(typ byte) int {
	if typ == typeObject {
		return d.idSize
	}
	return primitives[typ].size
}
