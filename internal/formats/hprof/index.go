package hprof

import (
	"math/bits"

	"github.com/perfnb/perfnb/analysis/heapshape"
)

// hashMultiplier is 2^64 over the golden ratio, the multiplier of Fibonacci hashing.
const hashMultiplier = 0x9E3779B97F4A7C15

// index numbers objects in the order of the file, and finds them by identifier.
//
// Identifiers are usually addresses, 8-byte aligned and written in rising runs.
// One entry then serves all the objects in 512 bytes of the heap, and the index
// takes a few bytes an object. Any other identifier is an outlier, and goes into a map.
type index struct {
	count uint32
	// blocks is an open-addressed hash table, whose length is a power of two.
	blocks []block
	used   int
	// last is the block of the object numbered count-1, if it is in one.
	last     *block
	outliers map[uint64]uint32
	// nearOutlier is set at the hash of each outlier's block key. Where it is not
	// set, the map need not be searched.
	nearOutlier [1 << 16]bool
}

// block holds objects with consecutive numbers and rising identifiers.
type block struct {
	key uint64
	// starts has a bit for each address at which an object starts. It is 0 in
	// an empty entry.
	starts uint64
	first  uint32
}

func newIndex() *index { return &index{blocks: make([]block, 1024), outliers: map[uint64]uint32{}} }

func split(id uint64) (key, bit uint64) { return id >> 9, 1 << (id >> 3 & 63) }

// entry returns the block with a key, or the empty entry where it belongs.
func (x *index) entry(key uint64) *block {
	// Eight neighbouring blocks stay neighbours, as references are often short.
	mask := uint64(len(x.blocks) - 1)
	for i := ((key>>3)*hashMultiplier>>32)<<3 | key&7; ; i += 8 + 1 {
		if b := &x.blocks[i&mask]; b.key == key || b.starts == 0 {
			return b
		}
	}
}

// add gives an object the next number, and reports whether its identifier is
// new. An object that is out of order, as classes are, is kept out of the blocks
// so that it does not displace its neighbours.
func (x *index) add(id uint64, outOfOrder bool) bool {
	key, bit := split(id)
	if x.findOutlier(id) != heapshape.Null {
		return false
	}
	inOrder := !outOfOrder && id%8 == 0
	switch {
	case inOrder && x.last != nil && x.last.key == key && bit > x.last.starts:
		x.last.starts |= bit
	case inOrder && x.entry(key).starts == 0:
		if x.used++; 4*x.used > 3*len(x.blocks) {
			x.grow()
		}
		x.last = x.entry(key)
		*x.last = block{key, bit, x.count}
	case x.find(id) != heapshape.Null:
		return false
	default:
		x.outliers[id], x.nearOutlier[key*hashMultiplier>>48], x.last = x.count, true, nil
	}
	x.count++
	return true
}

func (x *index) grow() {
	old := x.blocks
	x.blocks = make([]block, 2*len(old))
	for _, b := range old {
		if b.starts != 0 {
			*x.entry(b.key) = b
		}
	}
}

// find returns an object's number, or Null if the dump does not hold it.
func (x *index) find(id uint64) uint32 {
	if id == 0 {
		return heapshape.Null
	}
	key, bit := split(id)
	if b := x.entry(key); b.starts&bit != 0 && id%8 == 0 {
		return b.first + uint32(bits.OnesCount64(b.starts&(bit-1)))
	}
	return x.findOutlier(id)
}

func (x *index) findOutlier(id uint64) uint32 {
	if key, _ := split(id); x.nearOutlier[key*hashMultiplier>>48] {
		if object, ok := x.outliers[id]; ok {
			return object
		}
	}
	return heapshape.Null
}
