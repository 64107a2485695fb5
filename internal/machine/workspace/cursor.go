package workspace

import (
	"bytes"
	"encoding/binary"
)

// longestField is the size of the largest field whose size does not come from the data.
const longestField = statBytes

// cursor reads big-endian fields. Past the end it gives zeros, and sets short.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.rest, c.short = nil, true
		return make([]byte, longestField)
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) uint32() int { return int(binary.BigEndian.Uint32(c.take(4))) }

func (c *cursor) uint64() uint64 { return binary.BigEndian.Uint64(c.take(8)) }

func (c *cursor) text() []byte {
	text, rest, ended := bytes.Cut(c.rest, []byte{0})
	c.rest, c.short = rest, c.short || !ended
	return text
}
