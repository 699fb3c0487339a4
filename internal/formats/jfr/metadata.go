package jfr

import (
	"errors"
	"slices"
	"strconv"
	"sync"
)

// maxDepth bounds the nesting of the metadata's elements and of the classes that
// it declares. The JDK's go five deep.
const maxDepth = 16

// class is a type that a chunk declares: a primitive, a structure or an event.
type class struct {
	name   string
	fields []field
	// pool holds the place of each constant of this class, by its key.
	pool map[uint64]int
	// listed holds the same keys and places, in the order of the file.
	listed []constantOffset
	// numbers is how many fields there are if each is one integer, and else 0.
	numbers int
}

type constantOffset struct {
	key uint64
	at  int
}

type field struct {
	name     string
	class    *class
	encoding encoding
	array    bool
}

type encoding int

const (
	asNumber encoding = iota // an integer, or the key of a constant
	asByte
	asFloat
	asDouble
	asText
	asStructure
)

var primitives = map[string]encoding{
	"long": asNumber, "int": asNumber, "short": asNumber, "char": asNumber, "boolean": asByte, "byte": asByte,
	"float": asFloat, "double": asDouble, stringClass: asText,
}

const stringClass = "java.lang.String"

// index returns the position of the field with one of these names, or -1.
func (k *class) index(names ...string) int {
	return slices.IndexFunc(k.fields, func(f field) bool { return slices.Contains(names, f.name) })
}

// element is a node of the tree in which a chunk declares its classes.
type element struct {
	name       string
	attributes map[string]string
	children   []element
}

var errMetadata = errors.New("its description of the events is damaged")

// metadataCache remembers the metadata of recent chunks, which seldom changes
// within a recording.
type metadataCache struct {
	mutex  sync.Mutex
	recent map[string][]element
}

func (d *metadataCache) read(c *cursor) ([]element, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	text := c.data[c.at:]
	if declared, ok := d.recent[string(text)]; ok {
		return declared, nil
	}
	var words []string
	for n := c.count(); n > 0 && !c.broken; n-- {
		words = append(words, c.text())
	}
	root := readElement(c, words, 0)
	at := slices.IndexFunc(root.children, func(e element) bool { return e.name == "metadata" })
	if c.broken || at < 0 {
		return nil, errMetadata
	}
	if len(d.recent)%4 == 0 {
		d.recent = map[string][]element{}
	}
	d.recent[string(text)] = root.children[at].children
	return root.children[at].children, nil
}

// classes reads the body of a metadata event, and returns its classes by id.
func (d *metadataCache) classes(c *cursor) (map[uint64]*class, error) {
	c.skipNumbers(3) // the time, the duration and a serial number
	declared, err := d.read(c)
	if err != nil {
		return nil, err
	}
	classes := map[uint64]*class{}
	for _, e := range declared {
		classes[e.id("id")] = &class{name: e.attributes["name"]}
	}
	for _, e := range declared {
		if !classes[e.id("id")].define(e, classes) {
			return nil, errMetadata
		}
	}
	return classes, nil
}

func readElement(c *cursor, words []string, depth int) element {
	word := func() string {
		if i := c.number(); i < uint64(len(words)) && depth < maxDepth {
			return words[i]
		}
		c.fail()
		return ""
	}
	e := element{name: word()}
	wanted := e.name == "class" || e.name == "field"
	if wanted {
		e.attributes = map[string]string{}
	}
	for n := c.count(); n > 0 && !c.broken; n-- {
		if name, value := word(), word(); wanted {
			e.attributes[name] = value
		}
	}
	for n := c.count(); n > 0 && !c.broken; n-- {
		if child := readElement(c, words, depth+1); child.attributes != nil || child.name == "metadata" {
			e.children = append(e.children, child)
		}
	}
	return e
}

func (e element) id(attribute string) uint64 {
	id, _ := strconv.ParseUint(e.attributes[attribute], 10, 64) // No class has the id 0.
	return id
}

// define gives a class its fields, and reports whether all their classes exist.
func (k *class) define(e element, classes map[uint64]*class) bool {
	k.fields = make([]field, 0, len(e.children))
	for _, child := range e.children {
		f := field{name: child.attributes["name"], class: classes[child.id("class")], array: child.attributes["dimension"] == "1"}
		if f.class == nil {
			return false
		}
		if child.attributes["constantPool"] != "true" {
			f.encoding = f.class.encoding()
		}
		k.fields = append(k.fields, f)
	}
	if !slices.ContainsFunc(k.fields, func(f field) bool { return f.array || f.encoding != asNumber }) {
		k.numbers = len(k.fields)
	}
	return true
}

func (k *class) encoding() encoding {
	if e, ok := primitives[k.name]; ok {
		return e
	}
	return asStructure
}

// record holds the fields of one value: the number or key for a field that is
// one, and for any other its place in the chunk.
type record []uint64

// at returns the field at a position, or 0 for the position -1.
func (r record) at(i int) uint64 {
	if i < 0 || i >= len(r) {
		return 0
	}
	return r[i]
}

// record reads a value of a class, reusing the space of r.
func (c *cursor) record(k *class, r record) record {
	r = r[:0]
	for i := range k.fields {
		switch f := &k.fields[i]; {
		case !f.array && f.encoding == asNumber:
			r = append(r, c.number())
		case !f.array && f.encoding == asByte:
			r = append(r, uint64(c.byte()))
		default:
			r = append(r, uint64(c.at))
			c.skip(f, 0)
		}
	}
	return r
}

// skip passes over the value of a field.
func (c *cursor) skip(f *field, depth int) {
	n := 1
	if f.array {
		n = c.count()
	}
	switch f.encoding {
	case asNumber:
		c.skipNumbers(n)
	case asByte:
		c.bytes(n)
	case asFloat:
		c.bytes(4 * n)
	case asDouble:
		c.bytes(8 * n)
	case asText:
		for ; n > 0 && !c.broken; n-- {
			c.skipText()
		}
	case asStructure:
		c.skipStructures(f.class, n, depth)
	}
}

func (c *cursor) skipStructures(k *class, n, depth int) {
	switch {
	case k.numbers > 0:
		c.skipNumbers(n * k.numbers)
	case depth == maxDepth || len(k.fields) == 0 && n > 0:
		c.fail()
	default:
		for ; n > 0 && !c.broken; n-- {
			for i := 0; i < len(k.fields) && !c.broken; i++ {
				c.skip(&k.fields[i], depth+1)
			}
		}
	}
}
