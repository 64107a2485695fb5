package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// End fits text into maxBytes by keeping its end and marking the cut. It cuts
// between lines unless that would waste over half of the room.
func End(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	if maxBytes < len(ellipsis) {
		return ""
	}
	from := len(text) - maxBytes + len(ellipsis)
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 && i < (len(text)-from)/2 {
		return ellipsis + text[from+i:]
	}
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return ellipsis + text[from:]
}

// Start fits text into maxBytes by keeping its start and marking the cut.
func Start(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	if maxBytes < len(ellipsis) {
		return ""
	}
	to := maxBytes - len(ellipsis)
	for to > 0 && !utf8.RuneStart(text[to]) {
		to--
	}
	return text[:to] + ellipsis
}

// Line folds text into one line of at most maxBytes, for titles and reasons.
// It does not mask: do that first.
func Line(text string, maxBytes int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, string(utf8.RuneError)), func(r rune) bool {
		return unicode.IsSpace(r) || invisible(r)
	})
	return Start(strings.Join(words, " "), maxBytes)
}
