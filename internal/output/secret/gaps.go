package secret

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A gap is a part of a text that the search for secrets passes over.
type gap struct{ from, to int }

// colours finds the colour and erase sequences, which may stand between a label and its value.
func colours(text string) []gap {
	gaps := make([]gap, 0, strings.Count(text, "\x1b"))
	for at := range occurrences(text, "\x1b[") {
		end := scan.Skip(text, at+2, func(b byte) bool { return scan.IsDigit(b) || b == ';' || b == ':' })
		if end < len(text) && (text[end] == 'm' || text[end] == 'K') {
			gaps = append(gaps, gap{at, end + 1})
		}
	}
	return gaps
}

// tags finds the tags of masks, which would make the text around them look generated.
func tags(text string) (gaps []gap) {
	for at := range occurrences(text, maskStart+":") {
		if size := maskLen(text[at:]); size > 0 {
			gaps = append(gaps, gap{at + len(maskStart), at + size - len("]")})
		}
	}
	return gaps
}

func without(text string, gaps []gap) string {
	if len(gaps) == 0 {
		return text
	}
	var kept strings.Builder
	kept.Grow(len(text))
	from := 0
	for _, g := range gaps {
		kept.WriteString(text[from:g.from])
		from = g.to
	}
	kept.WriteString(text[from:])
	return kept.String()
}

func withoutColour(text string) string { return without(text, colours(text)) }

// around makes room for the gaps in the marks of a text that was without them. A gap inside a secret is marked with it.
func (k marks) around(gaps []gap) marks {
	if k == nil || len(gaps) == 0 {
		return k
	}
	moved, done := make(marks, 0, len(k)), 0
	for _, g := range gaps {
		next := done + g.from - len(moved)
		moved, done = append(moved, k[done:next]...), next
		inside := done > 0 && done < len(k) && k[done-1] && k[done]
		moved = append(moved, slices.Repeat(marks{inside}, g.to-g.from)...)
	}
	return append(moved, k[done:]...)
}
