package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// valueNearby hides a generated value that comes a few words or marks after its
// label, as in `password for admin: VALUE`. It serves the syntaxes that findValue
// does not know, and returns what valueOf does.
func (f *finder) valueNearby(l label) int {
	const maxGap = 32
	text := f.text
	if l.syntax == inData || l.level < secretName || !endsInSecretWord(l.name) {
		return 0
	}
	l.syntax = inProse
	if v, ok := nextElement(text, l.end); ok {
		return f.hideIfGenerated(l, v)
	}
	line := restOfLine(text[:min(len(text), l.end+maxGap)], l.end)
	// An element's content, and a field of a multipart form, may start on a later line.
	if line == ">" && strings.HasSuffix(text[:l.start], "<") || line == `"` && strings.HasSuffix(text[:l.start], `; name="`) {
		below := scan.Skip(text, l.end+len(line), isBlank)
		return f.hideIfGenerated(l, value{from: below, to: below + len(restOfLine(text, below))})
	}
	for i := skipClosers(text, l.end) - l.end; i < len(line); i++ {
		gap := line[:i]
		if scan.HasAnySuffix(gap, ", ", `,"`, ",'", ";", "(", ". ") && !scan.HasAnySuffix(gap, ".. ", " (") {
			// Another field, statement or sentence starts here.
			return 0
		}
		opensQuote := line[i] == '"' && i > 0 && !isAlnum(line[i-1]) && !strings.HasSuffix(gap, "=")
		firstColon := strings.HasSuffix(gap, ": ") && strings.Count(gap, ":") == 1
		if opensQuote || firstColon || strings.HasSuffix(gap, ".. ") || gap == "," || gap == "]" {
			if end := f.hideIfGenerated(l, l.valueAt(text, l.end+i)); end > 0 {
				return end
			}
		}
	}
	return 0
}

func (f *finder) hideIfGenerated(l label, v value) int {
	const shortest = 10
	content := f.text[v.from:v.to]
	if len(content) < shortest || !l.level.appliesTo(content) || !l.isSecretEvenInProse(v, content) || isPlaceInFile(content) {
		return v.endIfLong()
	}
	return f.hideLabelled(l, v)
}
