package secret

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/output/terminal"
)

// Clean makes a small untrusted text safe to show: rendered as a terminal
// would, valid UTF-8, masked, and free of control and bidi characters except
// newline and tab.
func (m *Masker) Clean(text string) string { return m.Render(text, false) }

// Glance is Clean for what a running job has printed, once its known secrets are
// masked. It reads at most limit bytes, since a job may print faster than this reads.
func Glance(log io.Reader, limit int64) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(log, limit))
	return strings.TrimRight(NewMasker(nil).Clean(string(raw)), "\n"), err
}

// Render draws and masks raw output. If raw is cut from something longer, its start is
// left out: that may be the end of a secret or of an escape sequence.
func (m *Masker) Render(raw string, cut bool) string {
	s := terminal.Parse(m.outputFormat().Decode(raw))
	text, from := string(s.Text), 0
	if cut {
		from = min(len(text), m.longestSecret())
		if i := strings.IndexByte(text[:from], '\n'); i >= 0 {
			from = i
		}
		for from < len(text) && !utf8.RuneStart(text[from]) {
			from++
		}
	}
	if s.IsPlain() && !cut {
		return m.Mask(text)
	}
	secret := m.find(text)
	if s.IsPlain() {
		if secret == nil {
			return text[from:]
		}
		return m.Mask(secret[from:].replace(text[from:], m.outputFormat()))
	}
	// Drawing can also put together a secret that was printed in pieces.
	f := finder{}
	f.text, f.marks = s.Play(from, secret)
	for i, marked := range m.find(f.text) {
		if marked {
			f.hide(i, i+1)
		}
	}
	return m.Mask(f.result().replace(f.text, m.outputFormat()))
}

// Decode turns a job's bytes into UTF-8. It masks nothing.
func (m *Masker) Decode(raw string) string { return m.outputFormat().Decode(raw) }

// Reach is how much of each side of a place NextCut must be given.
func (m *Masker) Reach() int { return 2 * m.longestSecret() }

// NextCut returns the first place, from at on, at which raw output can be parted and each side masked by
// itself. That is a place in no secret, escape sequence or character.
func (m *Masker) NextCut(raw string, at int) int {
	secret := m.find(raw)
	inSequence := func() bool {
		const longest = 32
		before := raw[max(0, at-longest):at]
		i := strings.LastIndexByte(before, '\x1b')
		return i >= 0 && !strings.ContainsFunc(before[i:], unicode.IsLetter)
	}
	for at < len(raw) && (secret.has(at-1) && secret.has(at) || !utf8.RuneStart(raw[at]) || inSequence()) {
		at++
	}
	return at
}
