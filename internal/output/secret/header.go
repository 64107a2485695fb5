package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// header hides the credentials of an Authorization or Cookie header whose value
// starts at text[start]. It returns where they end, or 0 if there are none.
func (f *finder) header(l label, start int) int {
	text, name := f.text, strings.ToLower(l.name)
	if !scan.HasAnySuffix(name, "authorization", "cookie") {
		return 0
	}
	start = unwrap(text, start)
	quote := quoteAt(text, start)
	from := start + len(quote)
	if quote == "" && strings.HasPrefix(text[from:], "[") {
		from++
	}
	end := scan.Skip(text, from, isWord)
	if strings.HasSuffix(name, "cookie") {
		if end == from || l.syntax == inProse && quote == "" || !strings.HasPrefix(text[end:], "=") {
			return 0
		}
		end = from + len(restOfLine(text, from))
		if v := l.valueAt(text, start); v.quoted {
			end = v.to
		} else if scan.HasAnySuffix(text[:l.start], `"`, "'") {
			end = l.valueAt(text, l.start-1).to
		}
		f.hide(from, end)
		for pair := range strings.SplitSeq(text[from:max(from, end)], ";") {
			if _, content, _ := strings.Cut(pair, "="); len(content) >= 12 && every(content, isBare) && isSurelyGenerated(content) {
				f.recognise(content)
			}
		}
		return end
	}
	switch strings.ToLower(text[from:end]) {
	case "bearer", "basic", "token", "bot", "apikey", "api-key", "negotiate", "ntlm":
		from = scan.Skip(text, end, scan.IsSpace)
		to := l.bareEnd(text, from)
		credentials := text[from:to]
		stated := (l.syntax != inProse || quote != "") && !isPlaceholder(credentials) && !isMessage(credentials) && quoteAt(text, from) == ""
		if from > end && (stated || len(credentials) >= pieceLen && isGenerated(credentials)) {
			f.hideAndRemember(from, to)
			return to
		}
	}
	return 0
}
