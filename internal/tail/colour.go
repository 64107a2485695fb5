package tail

import "strings"

// withoutColour returns text without its colour and erase sequences, which may
// stand between a label and its value, and where each byte that is left came from.
func withoutColour(text string) (plain string, origin []int32) {
	kept := make([]byte, 0, len(text))
	origin = make([]int32, 0, len(text))
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "\x1b[") {
			end := skip(text, i+2, func(b byte) bool { return isDigit(b) || b == ';' || b == ':' })
			if end < len(text) && (text[end] == 'm' || text[end] == 'K') {
				i = end
				continue
			}
		}
		kept, origin = append(kept, text[i]), append(origin, int32(i))
	}
	return string(kept), origin
}

// restore moves marks from a text without colour onto the original, of this size.
func (k marks) restore(origin []int32, size int) marks {
	if k == nil {
		return nil
	}
	restored := make(marks, size)
	for i, secret := range k {
		if !secret {
			continue
		}
		from := origin[i]
		if i > 0 && k[i-1] {
			from = origin[i-1]
		}
		for ; from <= origin[i]; from++ {
			restored[from] = true
		}
	}
	return restored
}
