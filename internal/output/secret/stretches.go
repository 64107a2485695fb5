package secret

import (
	"iter"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// uncoloured yields each stretch of text between its colour and erase sequences, with its offset.
func uncoloured(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		from := 0
		for at := range occurrences(text, "\x1b[") {
			end := scan.Skip(text, at+2, func(b byte) bool { return scan.IsDigit(b) || b == ';' || b == ':' })
			if end == len(text) || text[end] != 'm' && text[end] != 'K' {
				continue
			}
			if !yield(from, text[from:at]) {
				return
			}
			from = end + 1
		}
		yield(from, text[from:])
	}
}

// withoutColour drops the sequences that may stand between a label and its value.
func withoutColour(text string) string {
	if strings.IndexByte(text, '\x1b') < 0 {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for _, stretch := range uncoloured(text) {
		plain.WriteString(stretch)
	}
	return plain.String()
}

// untagged yields each stretch of text between the tags of its masks, with its offset.
func untagged(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		from := 0
		for at := range occurrences(text, maskStart+":") {
			if size := maskLen(text[at:]); size > 0 {
				if !yield(from, text[from:at+len(maskStart)]) {
					return
				}
				from = at + size - len("]")
			}
		}
		yield(from, text[from:])
	}
}

// withoutTags drops the tags of masks, which would make the text around them look generated.
func withoutTags(text string) string {
	if !strings.Contains(text, maskStart+":") {
		return text
	}
	var plain strings.Builder
	for _, stretch := range untagged(text) {
		plain.WriteString(stretch)
	}
	return plain.String()
}

// onto moves marks from the joined stretches of text onto text. A gap inside a secret is marked with it.
func (k marks) onto(text string, stretches iter.Seq2[int, string]) marks {
	if k == nil || len(k) == len(text) {
		return k
	}
	moved := make(marks, len(text))
	done, previousEnd := 0, 0
	for at, stretch := range stretches {
		if stretch == "" {
			continue
		}
		for inside := done > 0 && k[done-1] && k[done]; inside && previousEnd < at; previousEnd++ {
			moved[previousEnd] = true
		}
		done += copy(moved[at:], k[done:done+len(stretch)])
		previousEnd = at + len(stretch)
	}
	return moved
}
