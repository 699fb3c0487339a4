package hprof

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/internal/formats/javaname"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/mapped"
)

// linker is the second pass, which builds the graph. Each class gives two
// types: one for its instances, and after it one for the class object.
type linker struct {
	*dump
	graph *heapshape.Graph
	// slots names the references of each type. It is nil for an array type.
	slots [][]string
	names map[uint64]string
	// arrayClasses holds the classes of primitive arrays, by element type.
	arrayClasses [256]*class
}

// A checkpoint is the first pass's state before a record. The second pass can
// start from each, so that parts of a large dump are linked in parallel.
type checkpoint struct {
	at, objects, references int
	// instances counts those of each class in dump.classList so far.
	instances []int
}

// parts is how many checkpoints a dump gets, at most.
const parts = 16

func (d *dump) checkpoint(at int) {
	instances := lists.Map(d.classList, func(c *class) int { return c.instances })
	c := checkpoint{at, int(d.index.count), d.references, instances}
	d.checkpoints, d.nextCheckpoint = append(d.checkpoints, c), at+len(d.data)/parts
}

// referencesBefore counts the references before a checkpoint, now that the
// classes' fields are known.
func (d *dump) referencesBefore(c checkpoint) int {
	n := c.references
	for i, instances := range c.instances {
		n += instances * len(d.classList[i].offsets)
	}
	return n
}

func (d *dump) link() (*heapshape.Graph, error) {
	l := &linker{dump: d, graph: &heapshape.Graph{}, names: map[uint64]string{}}
	if err := l.describeTypes(); err != nil {
		return nil, err
	}
	d.checkpoint(len(d.data))
	references := d.referencesBefore(d.checkpoints[len(d.checkpoints)-1])
	if references > heapshape.MaxReferences {
		return nil, fmt.Errorf("the dump has more than %d references, which is the limit; dump only live objects", heapshape.MaxReferences)
	}
	g := l.graph
	g.Start, g.Type, g.Refs = make([]uint32, d.index.count+1), make([]uint32, d.index.count), make([]uint32, references)
	if err := l.linkParts(); err != nil {
		return nil, err
	}
	for _, r := range d.roots {
		// A JVM may name a root that it leaves out, such as a dormant archived object.
		if object := d.index.find(r.id); object != heapshape.Null {
			g.Roots = append(g.Roots, heapshape.Root{Object: object, Kind: r.kind})
		}
	}
	slots := l.slots
	g.Field = func(object uint32, slot int) string {
		if names := slots[g.Type[object]]; slot < len(names) {
			return names[slot]
		}
		if int(g.Start[object])+slot+1 == int(g.Start[object+1]) {
			return "<class>"
		}
		return heapshape.Element
	}
	return g, nil
}

func (l *linker) describeTypes() error {
	arrayTypes := map[string]int{}
	for typ, p := range primitives {
		if p.size > 0 {
			arrayTypes[p.name+"[]"] = typ
		}
	}
	for _, c := range l.classList {
		name := javaname.Class(l.name(c.nameID))
		if typ, ok := arrayTypes[name]; ok {
			l.arrayClasses[typ] = c
		}
		fields, err := l.layOut(c)
		if err != nil {
			return err
		}
		l.addTypes(name, lists.Map(fields, l.name), lists.Map(c.statics, l.name))
	}
	for typ, p := range primitives {
		if p.size > 0 && l.arrayClasses[typ] == nil {
			l.arrayClasses[typ] = &class{number: uint32(len(l.slots) / 2), object: heapshape.Null}
			l.addTypes(p.name+"[]", nil, nil)
		}
	}
	return nil
}

func (l *linker) addTypes(name string, fields, statics []string) {
	l.graph.TypeNames = append(l.graph.TypeNames, name, "class "+name)
	l.slots = append(l.slots, fields, append(statics, "<superclass>", "<loader>"))
}

func (l *linker) name(id uint64) string {
	name, ok := l.names[id]
	if !ok {
		name = cmp.Or(decodeName(l.strings[id]), "<unnamed>")
		l.names[id] = name
	}
	return name
}

// linkParts links what lies between each two checkpoints, all at once.
func (l *linker) linkParts() error {
	failures := make([]error, len(l.checkpoints)-1)
	var group sync.WaitGroup
	for i := range failures {
		group.Go(func() {
			defer mapped.Guard(&failures[i])()
			from := l.checkpoints[i]
			p := &part{linker: l, object: from.objects, reference: l.referencesBefore(from)}
			failures[i] = l.walk(span{from.at, l.checkpoints[i+1].at}, p.addObject)
		})
	}
	group.Wait()
	return cmp.Or(failures...)
}

// part fills in its own stretch of the graph.
type part struct {
	*linker
	// object and reference are the next to be filled in.
	object, reference int
	recent            classCache
}

// addObject adds a record's object to the graph. Null fields keep their slots,
// so that a slot tells its field; null elements are left out.
func (p *part) addObject(at int, record []byte) error {
	switch record[0] {
	case tagClass:
		if c := p.classes[p.id(record[1:])]; c.at == at {
			for _, id := range c.refs {
				p.refer(p.index.find(id))
			}
			p.end(2*c.number + 1)
		}
	case tagInstance:
		classID, fields := p.instance(record)
		c := p.recent.find(p.classes, classID)
		for _, offset := range c.offsets {
			p.refer(p.index.find(p.id(fields[offset:])))
		}
		p.endInstance(c)
	case tagObjectArray:
		classID, elements := p.array(record)
		for ; len(elements) > 0; elements = elements[p.idSize:] {
			if id := p.id(elements); id != 0 {
				p.refer(p.index.find(id))
			}
		}
		p.endInstance(p.recent.find(p.classes, classID))
	case tagPrimitiveArray:
		elementType := record[9+p.idSize]
		p.endInstance(p.arrayClasses[elementType])
	}
	return nil
}

func (p *part) refer(to uint32) {
	p.graph.Refs[p.reference] = to
	p.reference++
}

func (p *part) endInstance(c *class) {
	p.refer(c.object)
	p.end(2 * c.number)
}

func (p *part) end(typ uint32) {
	p.graph.Type[p.object] = typ
	p.object++
	p.graph.Start[p.object] = uint32(p.reference)
}
