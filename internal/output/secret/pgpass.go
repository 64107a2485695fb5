package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// findPgpassLines finds the password in host:port:database:user:password, which is a line of PostgreSQL's password file.
func (f *finder) findPgpassLines() {
	text := f.text
	for colon := range occurrences(text, ":") {
		portEnd := colon + 1
		for portEnd < len(text) && (scan.IsDigit(text[portEnd]) || text[portEnd] == '*') {
			portEnd++
		}
		port := text[colon+1 : portEnd]
		if port != "*" && (len(port) < 4 || len(port) > 5) {
			continue
		}
		userEnd := pgpassNameEnd(text, pgpassNameEnd(text, portEnd))
		if !strings.HasPrefix(text[userEnd:], ":") {
			continue
		}
		start := scan.SkipBack(text, colon, isPgpassName)
		if start == colon || strings.HasSuffix(text[:start], ":") {
			// There is no host, or this is the middle of an IPv6 address.
			continue
		}
		if scan.HasAnySuffix(text[start:colon], ".go", ".py", ".js", ".ts", ".c", ".h", ".rs", ".rb", ".java", ".log", ".txt") {
			// This is a line number, as grep and compilers print it.
			continue
		}
		v := label{start: start, end: colon, level: passwordName}.valueAt(text, userEnd+1)
		content := text[v.from:v.to]
		usualPort := port == "5432" || port == "*"
		if passwordName.appliesTo(content) && (usualPort || !strings.Contains(strings.ReplaceAll(content, `\:`, ""), ":")) {
			f.hideAndRemember(v.from, v.to)
		}
	}
}

// pgpassNameEnd passes a colon and the name after it. It returns len(text) if they are not there.
func pgpassNameEnd(text string, at int) int {
	if at+1 >= len(text) || text[at] != ':' || scan.IsDigit(text[at+1]) || !isPgpassName(text[at+1]) {
		return len(text)
	}
	return scan.Skip(text, at+1, isPgpassName)
}

func isPgpassName(b byte) bool { return isWord(b) || b == '*' || b == '.' || b == '@' }
