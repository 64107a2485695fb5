package match

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1b

// uncoloured returns raw output without its colours, if that is all it takes to
// have the text that a terminal would show. The result is good until the next call.
func (f *Finder) uncoloured(raw []byte) (text []byte, ok bool) {
	f.plain = f.plain[:0]
	copied := 0
	for i := plainPrefix(raw); i < len(raw); i += plainPrefix(raw[i:]) {
		switch b := raw[i]; {
		case b == '\n', b == '\t', b == '\r' && i+1 < len(raw) && raw[i+1] == '\n':
			i++
		case b == escape:
			length := colourLength(raw[i:])
			if length == 0 {
				return nil, false
			}
			f.plain = append(f.plain, raw[copied:i]...)
			i += length
			copied = i
		default:
			r, size := utf8.DecodeRune(raw[i:])
			if !unicode.IsGraphic(r) {
				return nil, false
			}
			i += size
		}
	}
	if copied == 0 {
		return raw, true
	}
	f.plain = append(f.plain, raw[copied:]...)
	return f.plain, true
}

// plainPrefix measures the printable ASCII at the start, eight bytes at a time where it can.
func plainPrefix(raw []byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(raw); i += 8 {
		// A byte below the space borrows into its high bit, and one above the tilde has or carries into it.
		if word := binary.LittleEndian.Uint64(raw[i:]); (word|(word-' '*ones)|(word+ones))&highBits != 0 {
			break
		}
	}
	for i < len(raw) && ' ' <= raw[i] && raw[i] <= '~' {
		i++
	}
	return i
}

// colourLength measures the sequence at the start if it only sets a colour or a style, and is 0 otherwise.
func colourLength(raw []byte) int {
	parameters, ok := bytes.CutPrefix(raw, []byte{escape, '['})
	for i := 0; ok && i < len(parameters); i++ {
		if b := parameters[i]; b == 'm' {
			return len(raw) - len(parameters) + i + 1
		} else if b < '0' || b > ';' {
			break
		}
	}
	return 0
}
