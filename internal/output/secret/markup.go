package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// element hides the content of <password>VALUE</password>, and returns where that ends.
func (f *finder) element(l label) int {
	text := f.text
	open := scan.SkipBack(text, l.start, func(b byte) bool { return isWord(b) || b == ':' })
	if !strings.HasSuffix(text[:open], "<") || !scan.HasAnyPrefix(text[l.end:], ">", " ") {
		return 0
	}
	rest := text[l.end:min(len(text), l.end+maxValueLen)]
	from, to := strings.IndexByte(rest, '>')+1, strings.Index(rest, "</"+text[open:l.end]+">")
	if from == 0 || to < from {
		if from != 1 {
			return 0
		}
		// With no end, it is more often a blank in a line of usage.
		l.syntax = inProse
		v := l.valueAt(text, l.end+1)
		if l.isSecret(v, text) {
			return f.hideLabelled(l, v)
		}
		return v.endIfLong()
	}
	v := value{from: scan.Skip(text, l.end+from, isBlank), to: scan.SkipBack(text, l.end+to, isBlank), quoted: true}
	if content := text[v.from:max(v.from, v.to)]; strings.HasPrefix(content, "<![CDATA[") && strings.HasSuffix(content, "]]>") {
		v.from, v.to = v.from+len("<![CDATA["), v.to-len("]]>")
	} else if content == "" || strings.Contains(content, "\n") || content[0] == '<' && strings.Contains(content, "</") && !isGenerated(content) {
		return 0
	}
	if l.syntax = inDataOrCode; !l.isSecret(v, text) {
		return 0
	}
	f.hideAndRemember(v.from, v.to)
	return v.to
}

// nextElement returns the content of the element after a name that is itself markup's
// content or attribute, as in <key>password</key><string>VALUE</string>.
func nextElement(text string, nameEnd int) (v value, ok bool) {
	const maxTags, maxTagLen = 2, 24
	at := nameEnd + len(quoteAt(text, nameEnd))
	switch {
	case strings.HasPrefix(text[at:], ">") && at > nameEnd:
		at++
	case !strings.HasPrefix(text[at:], "</"):
		return value{}, false
	default:
		for range maxTags {
			at = scan.Skip(text, at, isBlank)
			end := strings.IndexByte(text[at:min(len(text), at+maxTagLen)], '>')
			if end < 0 || text[at] != '<' {
				return value{}, false
			}
			at += end + 1
		}
	}
	content, _, ok := strings.Cut(restOfLine(text, at), "</")
	return value{from: at, to: at + len(content), quoted: true}, ok
}
