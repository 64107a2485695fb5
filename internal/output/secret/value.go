package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// maxValueLen bounds the search for what closes a value.
const maxValueLen = 4 << 10

// A value is what follows a label, without its quotes.
type value struct {
	from, to int
	quoted   bool
	// endGuessed is set when no quote looked like the closing one, and the last was taken.
	endGuessed bool
}

// endIfLong returns the end of a long value that is no secret, or 0. The search goes on
// from there, since looking inside it again for each name in it would take quadratic time.
func (v value) endIfLong() int {
	if v.to-v.from > 512 && (!v.quoted || v.endGuessed) {
		return v.to
	}
	return 0
}

// quoteAt returns the quotation mark at text[at], as it is written there.
func quoteAt(text string, at int) string {
	rest := text[min(at, len(text)):]
	if rest == "" || isAlnum(rest[0]) {
		return ""
	}
	for _, quote := range []string{`"""`, `"`, `'`, "`", `\"`, `\'`, `\\\"`, "&quot;", "&#34;", "&#39;"} {
		if strings.HasPrefix(rest, quote) {
			return quote
		}
	}
	return ""
}

// unwrap passes what languages print before a value's opening quote, as in
// ["…"], Some("…"), b'…' and string(8) "…", and the line break before a value that stands alone.
func unwrap(text string, start int) int {
	at := start
	if strings.HasPrefix(text[at:], "[") {
		at++
	} else if scan.HasAnyPrefix(text[at:], "|", ">") {
		at = scan.Skip(text, at+1, func(b byte) bool { return b == '-' || b == '+' })
	}
	if next := scan.Skip(text, at, isBlank); strings.Count(text[at:next], "\n") == 1 && scan.IsSpace(text[next-1]) {
		// A line of several words is the next field or statement.
		line := restOfLine(text, next)
		if at > start || !strings.Contains(line, " ") || scan.HasAnyPrefix(line, "string(", `"`, "'") {
			at = next
		}
	}
	const maxWrapping = 32
	end := at + scan.Skip(text[at:min(len(text), at+maxWrapping)], 0, func(b byte) bool { return isAlnum(b) || strings.IndexByte("[](){$@:", b) >= 0 })
	wrapping := text[at:end]
	if strings.HasPrefix(wrapping, "string(") || wrapping == "" && at > start {
		end = scan.Skip(text, end, scan.IsSpace)
	} else if !isWrapping(wrapping) {
		return at
	}
	if quoteAt(text, end) == "" {
		return at
	}
	return end
}

// isWrapping accepts a string's prefix, such as b, and the start of a call or a list.
func isWrapping(text string) bool {
	if len(text) == 1 && strings.IndexByte("bfruLN$@", text[0]) >= 0 {
		return true
	}
	return scan.HasAnySuffix(text, "(", "{", "[") && (len(text) <= 2 || !isGenerated(text) || scan.HasAnyPrefix(text, "[]", "Some("))
}

// restOfLine returns the line from text[at] on, or its first maxValueLen bytes.
func restOfLine(text string, at int) string {
	rest := text[at:min(len(text), at+maxValueLen)]
	if end := strings.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end]
	}
	rest, _, _ = strings.Cut(rest, "\r")
	return rest
}

// valueAt returns the value that starts at text[start]. A value may hold any
// character, so it ends only where ordinary text resumes.
func (l label) valueAt(text string, start int) value {
	// The quotes may be around the label and its value together: "PASSWORD=value".
	if l.start > 0 && start > l.end && (text[l.start-1] == '"' || text[l.start-1] == '\'') && (text[l.end] == '=' || text[l.end] == ':') {
		if v := l.quotedValue(text, start, text[l.start-1:l.start]); v.quoted {
			return v
		}
	}
	if quote := quoteAt(text, start); quote != "" {
		return l.quotedValue(text, start+len(quote), quote)
	}
	return value{from: start, to: l.bareEnd(text, start)}
}

// quotedValue returns the value that starts at text[from], inside this quote.
// Not every program escapes the quotes in a value, so the first need not be its end.
func (l label) quotedValue(text string, from int, quote string) value {
	line, last, escapeEnd := restOfLine(text, from), -1, 0
	for i := range occurrences(line, quote) {
		after := line[i+len(quote):]
		backslashed := (i-scan.SkipBack(line, i, func(b byte) bool { return b == '\\' }))%2 == 1
		// The shell writes a quote inside quotes as '\'' or '"'"', and SQL and YAML double it.
		for _, rest := range []string{`\''`, `"'"'`, quote} {
			if i >= escapeEnd && !backslashed && strings.HasPrefix(after, rest) {
				escapeEnd = i + len(quote) + len(rest)
			}
		}
		escaped := backslashed || i < escapeEnd
		if !escaped && canFollowClosingQuote(after, quote) {
			return value{from: from, to: from + i, quoted: true}
		}
		last = i
	}
	if end := l.bareEnd(text, scan.Skip(text, from, scan.IsSpace)); last < 0 || end > from+last+len(quote) {
		return value{from: from, to: end}
	}
	return value{from: from, to: from + last, quoted: true, endGuessed: true}
}

// canFollowClosingQuote accepts the end of a line, another field or argument, and ordinary text.
func canFollowClosingQuote(after, quote string) bool {
	switch {
	case isOnlyClosingMarks(after), isNextField(after), scan.HasAnyPrefix(after, ", ", " -", " + ", " % ", " >> ", " > "):
		return true
	case isAlnum(after[0]):
		return false
	}
	return len(after) <= maxClosers && !strings.Contains(after, quote) || continuesAsText(after)
}

// bareEnd returns where a value without quotes ends.
func (l label) bareEnd(text string, start int) int {
	if start == len(text) || isBlank(text[start]) {
		return start
	}
	if phrase := restOfLine(text, start); l.level == passwordName && l.startsLine(text) && isPassphrase(phrase) {
		return start + len(phrase)
	}
	if end := scan.Skip(text, start+1, isLower); end-start >= 3 && scan.IsLetter(text[start]) && strings.HasPrefix(text[end:], " ") && costPerChar(text[start:end]) < maxFirstWordCost && l.separator != ';' {
		return end
	}
	for i := start + 1; i < len(text); i++ {
		b := text[i]
		if isWord(b) {
			continue
		}
		if b == '\n' || b == '\r' {
			return scan.SkipBack(text, i, scan.IsSpace)
		}
		const lookAhead = 128
		rest := restOfLine(text[:min(len(text), i+lookAhead)], i)
		closers := scan.Skip(rest, 0, isCloser)
		switch {
		case b == l.separator && (isNextField(rest) || b == '&' && every(text[start:i], isURLChar)):
			return i
		case b == '\\' && scan.HasAnyPrefix(rest, `\n`, `\r\n`) && every(text[start:i], isDottedToken) && strings.Contains(text[max(0, l.start-maxValueLen):l.start], `"`):
			// This is the end of a line inside a JSON string.
			return i
		case closers > 0 && closers <= maxClosers && closers == len(rest):
			return i
		case closers > 0 && strings.IndexByte(`,;"'`, b) >= 0 && isNextField(rest):
			return i
		case closers <= maxClosers && closers < len(rest) && scan.IsSpace(rest[closers]):
			// In a connection string, a value runs on to the next semicolon.
			inConnection := l.separator == ';' && closers == 0 && strings.Contains(rest, ";") && !strings.Contains(rest[:strings.IndexByte(rest, ';')], "=")
			if !inConnection && (isNextField(rest) || len(rest) <= maxClosers+1 || continuesAsText(rest[closers:])) {
				return i
			}
		}
	}
	return len(text)
}

// maxClosers is the most punctuation that is left in sight after a value, since it may be the value's own.
const maxClosers = 3

func isCloser(b byte) bool { return strings.IndexByte(",;)]}>\"'`", b) >= 0 }

func isOnlyClosingMarks(rest string) bool {
	return every(rest, func(b byte) bool { return strings.IndexByte(",;)]}>/. \t", b) >= 0 })
}

// isNextField accepts text that starts like `, "user":` or `;Database=`.
func isNextField(rest string) bool {
	from := scan.Skip(rest, 0, func(b byte) bool { return isCloser(b) || scan.IsSpace(b) || strings.IndexByte(`&\{`, b) >= 0 })
	end := scan.Skip(rest, from, func(b byte) bool { return isWord(b) || b == '.' })
	if rest[:from] == ";" && strings.HasPrefix(rest[end:], " ") && every(rest[from:end], scan.IsLetter) && end+1 < len(rest) && (scan.IsUpper(rest[end+1]) || hasPrefixFold(rest[from:], "user ")) {
		// A connection string has names of two words, as in ;User Id=.
		if second := scan.Skip(rest, end+1, scan.IsLetter); strings.HasPrefix(rest[second:], "=") {
			end = second
		}
	}
	name, quote := rest[from:end], quoteAt(rest, end)
	if from == 0 || from > 8 && !every(rest[1:from], scan.IsSpace) || name == "" || !scan.HasAnyPrefix(rest[end+len(quote):], "=", ":", " = ") {
		return false
	}
	if quote != "" && strings.HasSuffix(rest[:from], quote) && strings.Contains(rest[:from], ",") {
		return true
	}
	if end+1 == len(rest) || strings.Contains(rest[:from], "&") && from > 1 {
		return false
	}
	// A short name turns up inside generated values, so it counts only if ordinary text follows it.
	return len(name) >= 6 && !isGenerated(name) || scan.IsSpace(rest[from-1]) && (len(name) >= 4 && costPerChar(name) < maxFieldNameCost || name == "id" || name == "ip") ||
		len(name) >= 2 && some(name, scan.IsLetter) && costPerChar(name) < maxShortNameCost && continuesAsText(rest[from:])
}

// continuesAsText reports whether text goes on as words or code do.
func continuesAsText(rest string) bool {
	const sample = 20
	rest = strings.TrimLeft(rest, " \t")
	if rest == "" || rest == "|" || isPlaceInFile(strings.TrimPrefix(rest, "(")) || scan.HasAnyPrefix(rest, "&& ", "|| ", "| ", "// ", "HTTP/") {
		return true
	}
	rest = strings.TrimPrefix(rest, "# ")
	word, _, _ := strings.Cut(rest[:min(len(rest), sample)], " ")
	return costPerChar(rest[:min(len(rest), sample)]) <= maxProseCost && (len(word) < 4 || randomness(word) < surelyGenerated)
}
