package cause

import (
	"bytes"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// hints are parts of what makes a line an alarm. Looking for them costs far
// less than judging every line. Each byte takes one of 64 bits.
var hints = []string{
	"fail", "erro", "rr!", "pani", "fata", "xce", "not ", " fau", "nied", "such", "d ou", "a ra", "\ne  ", "___", "-->", "×",
}

// These hints list the bytes that each of their places may have.
var (
	// crosses are ✕ ✖ ✗ ✘ ● and ❌.
	crosses = []string{"\xe2", "\x9c\x97\x9d", "\x95\x96\x97\x98\x8f\x8c"}
	// columnEnd is the end of "a.go:12:3: ".
	columnEnd = []string{"0123456789", ":", " "}
)

// A matcher finds all hints in one pass, by the shift-and method: bit i of its
// state is set if the text so far ends with a hint's bytes up to the one that has bit i.
type matcher struct {
	accepts      [256]uint64
	starts, ends uint64
}

func newMatcher() *matcher {
	m, bit := new(matcher), uint64(1)
	add := func(places []string) {
		m.starts |= bit
		m.ends |= bit << (len(places) - 1)
		for _, choices := range places {
			for _, b := range []byte(choices) {
				m.accepts[b] |= bit
			}
			bit <<= 1
		}
	}
	for _, hint := range hints {
		var places []string
		for i := range len(hint) {
			places = append(places, hint[i:i+1]+either(scan.IsLetter(hint[i]), strings.ToUpper(hint[i:i+1]), ""))
		}
		add(places)
	}
	add(crosses)
	add(columnEnd)
	return m
}

// next returns the offset of the last byte of the first hint in data, or none.
func (m *matcher) next(data []byte) int {
	var state uint64
	for i, b := range data {
		if state = (state<<1 | m.starts) & m.accepts[b]; state&m.ends != 0 {
			return i
		}
	}
	return none
}

// isFalseHint spares the judging of a line whose hint is in a path or a snake_case name, or is a number that is no column.
func isFalseHint(data []byte, at int) bool {
	if data[at] == ' ' && data[at-1] == ':' {
		before := bytes.TrimRight(data[:at-1], "0123456789")
		n := len(before)
		return n < 2 || before[n-1] != ':' || !scan.IsDigit(before[n-2])
	}
	if !scan.IsLetter(data[at]) {
		return false
	}
	const longest = 40
	from, to := at, at
	for from > max(0, at-longest) && isWord(data[from-1]) {
		from--
	}
	for to < min(len(data), at+longest) && isWord(data[to]) {
		to++
	}
	// A colour code before a word looks like its start, so only an underscore or a slash is sure.
	return from > 0 && data[from-1] == '/' || bytes.IndexByte(data[from:to], '_') >= 0 && !bytes.HasSuffix(data[from:to], []byte("Error"))
}
