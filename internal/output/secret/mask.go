// Package secret finds the secrets in text, and masks them.
//
// A secret is found in one of three ways: it is a known value (known.go), a label
// says what it is (label.go), or its issuer gave it a shape (shapes.go).
// docs/agents/secrets.md defines these terms.
package secret

import (
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A mask is "[masked]", or has a tag of tagLen hexadecimal digits, as in "[masked:3fa9]".
const (
	maskStart = "[masked"
	masked    = maskStart + "]"
	tagLen    = 4
)

// maskLen returns the length of the mask that text starts with, or 0.
func maskLen(text string) int {
	const tagged = len(masked) + len(":") + tagLen
	switch {
	case strings.HasPrefix(text, masked):
		return len(masked)
	case len(text) >= tagged && strings.HasPrefix(text, maskStart+":") && text[tagged-1] == ']' && every(text[tagged-1-tagLen:tagged-1], isHexOrDash):
		return tagged
	}
	return 0
}

// Mask replaces each secret in text with a mask. Masking again changes
// nothing, and a JSON document stays one. For terminal output, use Clean.
func (m *Masker) Mask(text string) string {
	// A replacement can change how the text beside it reads. Each round masks
	// more of the text, so the loop ends.
	for {
		secret := m.find(text)
		if secret == nil {
			return text
		}
		var next string
		if isJSON(text) {
			next = secret.replaceInJSON(text, m.outputFormat())
		} else {
			next = secret.replace(text, m.outputFormat())
		}
		if next == text {
			return text
		}
		text = next
	}
}

func (m *Masker) find(text string) marks {
	colourGaps := colours(text)
	plain := without(text, colourGaps)
	tagGaps := tags(plain)
	f := finder{text: without(plain, tagGaps)}
	f.findByPattern()
	if m.outputFormat().BareSecrets {
		f.findBareSecrets()
	}
	m.findKnown(&f)
	return f.result().around(tagGaps).around(colourGaps)
}

// marks tells, for each byte of a text, whether it is part of a secret. It is nil if none is.
type marks []bool

func (k marks) has(i int) bool { return k != nil && k[i] }

func (k marks) replace(text string, format Format) string {
	var out strings.Builder
	out.Grow(len(text))
	for from, to := 0, 0; from < len(text); from = to {
		for to < len(text) && k.has(to) == k.has(from) {
			to++
		}
		if k.has(from) {
			out.WriteString(format.maskFor(text[from:to]))
		} else {
			out.WriteString(text[from:to])
		}
	}
	return out.String()
}

// A finder marks the secrets in one text.
type finder struct {
	text string
	// command is set for arguments and variables, where a name is evidence enough. In
	// output, the same words may be source code or prose.
	command bool
	marks   marks
	// recognised holds the values that are to stay masked where they have no label.
	recognised []string
}

func (f *finder) findByPattern() {
	f.findTokens()
	f.findPrivateKeys()
	f.findURLCredentials()
	f.findLabelledValues()
	f.findFlagValues()
	f.findListedArguments()
	f.findPgpassLines()
	f.findKubernetesSecrets()
}

// hide marks text[from:to], widened to whole runes.
func (f *finder) hide(from, to int) {
	if from >= to {
		return
	}
	if f.marks == nil {
		f.marks = make(marks, len(f.text))
	}
	continues := func(b byte) bool { return !utf8.RuneStart(b) }
	for from > 0 && continues(f.text[from]) {
		from--
	}
	for i := range scan.Skip(f.text, to, continues) - from {
		f.marks[from+i] = true
	}
}

// result returns the marks, less those on what is masked already.
func (f *finder) result() marks {
	if f.marks != nil {
		for i := range occurrences(f.text, maskStart) {
			clear(f.marks[i : i+maskLen(f.text[i:])])
		}
	}
	return f.marks
}
