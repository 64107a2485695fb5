package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// minKeyLine tells a line of a key from a word. Only a key's last line is shorter.
const minKeyLine = 40

// findPrivateKeys finds the bodies of PEM private keys. Either end may be missing,
// since head, tail and our own window all cut keys in two.
func (f *finder) findPrivateKeys() {
	text := f.text
	body := -1 // where the body of the open key starts
	done := 0
	for i := range occurrences(text, "PRIVATE KEY") {
		const maxLabel = len("BEGIN ENCRYPTED OPENSSH ")
		near := max(0, i-maxLabel)
		label := near + scan.SkipBack(text[near:], i-near, func(b byte) bool { return scan.IsUpper(b) || scan.IsDigit(b) || b == ' ' })
		after := i + len("PRIVATE KEY")
		if strings.HasPrefix(text[after:], " BLOCK") {
			after += len(" BLOCK")
		}
		if !strings.HasSuffix(text[:label], "-----") || !strings.HasPrefix(text[after:], "-----") {
			continue
		}
		frame := max(label-len("-----"), done)
		if strings.HasPrefix(text[label:], "END") {
			f.keyBody(done, frame, body < 0)
			body = -1
		} else {
			if body >= 0 {
				f.keyLines(body, frame)
			}
			body = after + len("-----")
		}
		done = after + len("-----")
	}
	if body >= 0 {
		f.keyLines(body, len(text))
	}
}

// keyBody hides the body in text[from:to], which an END line follows.
func (f *finder) keyBody(from, to int, noBegin bool) {
	isBody := func(b byte) bool { return isBase64(b) || b <= ' ' || b == '\\' }
	if !noBegin && every(f.text[from:to], isBody) {
		f.hide(scan.Skip(f.text, from, isBlank), scan.SkipBack(f.text, to, isBlank))
		return
	}
	f.keyLines(from, to)
}

// keyLines hides the long runs of base64 in text[from:to], and the short last
// line that follows them. Other text stays: it may be a logger's prefix, or the result.
func (f *finder) keyLines(from, to int) {
	text := f.text[:to]
	afterLong := false
	for from < to {
		end := scan.Skip(text, from, isBase64)
		if end == from {
			from++
			continue
		}
		run := text[from:end]
		long := len(run) >= minKeyLine && some(run, scan.IsUpper) && some(run, isLower)
		endsLine := end == to || !isBare(text[end]) && text[end] != ' '
		if long || afterLong && endsLine && len(run)%4 == 0 && (hasMixedCharacters(run) || strings.HasSuffix(run, "=")) {
			f.hide(from, end)
		}
		afterLong = long || afterLong && !endsLine
		from = end
	}
}
