package jfr

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
)

// cursor reads the values that a chunk is made of. After reading past the end,
// or anything else that cannot be, it is broken and yields zeros, so callers
// check once after a whole record.
type cursor struct {
	data   []byte
	at     int
	broken bool
}

func (c *cursor) fail() {
	c.at, c.broken = len(c.data), true
}

func (c *cursor) byte() byte {
	if c.at >= len(c.data) {
		c.fail()
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

// number reads an integer: seven bits a byte, low bits first, except that a
// ninth byte holds eight.
func (c *cursor) number() uint64 {
	var n uint64
	for i, b := range c.data[c.at:] {
		if b < 0x80 || i == 8 {
			c.at += i + 1
			return n | uint64(b)<<(7*i&63)
		}
		n |= uint64(b&0x7f) << (7 * i & 63)
	}
	c.fail()
	return 0
}

// skipNumbers passes over n integers, eight bytes at a time while it can.
func (c *cursor) skipNumbers(n int) {
	for n > 0 && !c.broken {
		if n >= 8 && c.at+8 <= len(c.data) {
			// A byte without its top bit ends a number.
			if ends := ^binary.LittleEndian.Uint64(c.data[c.at:]) & topBits; ends != 0 {
				n -= bits.OnesCount64(ends)
				c.at += bits.Len64(ends) / 8
				continue
			}
		}
		c.number()
		n--
	}
}

const topBits = 0x8080808080808080

// count reads the length of a list, each of whose items takes at least a byte.
func (c *cursor) count() int {
	n := c.number()
	if n > uint64(len(c.data)-c.at) {
		c.fail()
		return 0
	}
	return int(n)
}

func (c *cursor) bytes(n int) []byte {
	if n > len(c.data)-c.at {
		c.fail()
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

// The byte that opens a string says how it is encoded.
const (
	nullString = iota
	emptyString
	pooledString
	utf8String
	utf16String
	latin1String
)

// text reads a string. One that is in the constant pool reads as empty.
func (c *cursor) text() string {
	var units []uint16
	switch c.byte() {
	case utf8String:
		return strings.ToValidUTF8(string(c.bytes(c.count())), "\uFFFD")
	case utf16String:
		for range c.count() {
			units = append(units, uint16(c.number()))
		}
	case latin1String:
		for _, b := range c.bytes(c.count()) {
			units = append(units, uint16(b))
		}
	case pooledString:
		c.number()
	case nullString, emptyString:
	default:
		c.fail()
	}
	return string(utf16.Decode(units))
}

func (c *cursor) skipText() {
	switch c.byte() {
	case utf8String, latin1String:
		c.bytes(c.count())
	case utf16String:
		c.skipNumbers(c.count())
	case pooledString:
		c.number()
	case nullString, emptyString:
	default:
		c.fail()
	}
}
