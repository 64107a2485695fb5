package tail

import "strings"

const maxNameLen = 80

// A label is a name that says that a secret follows.
type label struct {
	name       string
	start, end int
	level      secrecy
	tie        tie
	// separator is what parts this field from the next, where that is known.
	separator byte
}

// A tie is how firmly the syntax makes a value the label's.
type tie int

const (
	// beside is `password VALUE` or `("password", VALUE)`, which is mostly prose or code.
	beside tie = iota
	// stated is `password: VALUE` or `password = VALUE`, which may be either.
	stated
	// assigned is `PASSWORD=VALUE`, `--password=VALUE` or `<password>VALUE`, which is data.
	assigned
)

// labelledValues finds each name of a secret, and hides the value that goes with it.
func (f *finder) labelledValues() {
	text, done := f.text, 0
	for at := range stemSet.in(text) {
		if at < done {
			continue
		}
		l := label{start: skipBack(text, at, isWord), end: skip(text, at, isWord)}
		if afterEscape(text, l.start+1) {
			l.start++
		} else if strings.HasSuffix(text[:l.start], "%") && at >= l.start+2 && isDigit(text[l.start]) {
			// The name follows an escape in a URL, as in user%5Bpassword%5D.
			l.start += 2
		}
		l.name, done = text[l.start:l.end], l.end
		if len(l.name) > maxNameLen {
			continue
		}
		if l.level = l.secrecyIn(text); l.level != public {
			done = max(done, f.valueOf(l))
		}
	}
}

// secrecyIn is secrecyOf with what the text around the name adds.
func (l label) secrecyIn(text string) secrecy {
	before, after := text[:l.start], text[l.end:]
	switch strings.ToLower(l.name) {
	case "pwd":
		// It is also the working directory.
		if strings.HasSuffix(before, ";") || l.name == "Pwd" || isNoDirectory(strings.TrimLeft(after, `=:>"' `)) {
			return password
		}
		return public
	case "pass":
		// It is also what tests do.
		if l.name != "PASS" || strings.HasPrefix(after, "=") {
			return secret
		}
	case "sshpass":
		// In small letters it is the program.
		if l.name == "sshpass" {
			return public
		}
	case "identified":
		return password
	case "key":
		// People write names with spaces: API key.
		if start := skipBack(text, max(0, l.start-1), isLetter); strings.HasSuffix(before, " ") {
			return secrecyOfWord(strings.ToUpper(text[start:l.start-1]), "KEY")
		}
	}
	return secrecyOf(l.name)
}

func isNoDirectory(text string) bool {
	word := text[:skip(text, 0, isVisible)]
	return !isPath(word) && !isCode(word) && (isSurelyGenerated(word) || isMadeUp(strings.TrimRight(word, `"',;}`)) && word[0] != '/')
}

// valueOf hides the label's value, and returns the offset up to which there is nothing more to find.
func (f *finder) valueOf(l label) int {
	text := f.text
	if end := f.element(l); end > 0 {
		return end
	}
	start, ok := l.findValue(text)
	if !ok {
		return f.valueNearby(l)
	}
	if f.command && l.tie == stated && (start == l.end+1 && text[l.end] == '=' || hasPrefixFold(l.name, "x-")) {
		l.tie = assigned
	}
	if end := f.header(l, start); end > 0 {
		return end
	}
	// What looks like the wrapping of a value may be the start of one, so both are tried.
	if inner := unwrap(text, start); inner > start {
		if v := l.valueAt(text, inner); l.isWrapped(v, text[start:inner], text) && l.accepts(v, text) {
			return f.hideLabelled(l, v)
		}
	}
	v := l.valueAt(text, start)
	if l.accepts(v, text) {
		return f.hideLabelled(l, v)
	}
	// Looking inside a long value again for each name in it would take quadratic time.
	if v.to-v.from > 512 && !v.quoted {
		return v.to
	}
	return f.valueNearby(l)
}

// valueNearby hides a generated value that comes a few words or marks after its
// label, as in `password for admin: VALUE`. It serves the syntaxes that findValue does not know.
func (f *finder) valueNearby(l label) int {
	const maxGap = 32
	text := f.text
	if l.level < secret || !namesTheSecret(l.name) {
		return 0
	}
	try := func(v value) int {
		if content := text[v.from:v.to]; len(content) < 10 || !l.level.covers(content) || !isSurelyGenerated(content) || !v.quoted && isCode(content) || isPlaceInFile(content) {
			return 0
		}
		return f.hideLabelled(l, v)
	}
	l.tie = beside
	line := restOfLine(text[:min(len(text), l.end+maxGap)], l.end)
	below := skip(text, l.end+len(line), isBlank)
	switch {
	case line == "</key>" && strings.HasPrefix(text[below:], "<string>"):
		content, _, _ := strings.Cut(restOfLine(text, below+len("<string>")), "</string>")
		return try(value{from: below + len("<string>"), to: below + len("<string>") + len(content), quoted: true})
	case line == ">" && strings.HasSuffix(text[:l.start], "<"), line == `"` && strings.HasSuffix(text[:l.start], `; name="`):
		return try(value{from: below, to: below + len(restOfLine(text, below))})
	}
	for i := skipClosers(text, l.end) - l.end; i < len(line); i++ {
		gap := line[:i]
		switch {
		case hasAnySuffix(gap, ", ", `,"`, ",'", ";", "(", ". ") && !hasAnySuffix(gap, ".. ", " ("):
			// Another field, statement or sentence starts here.
			return 0
		case line[i] == '"' && i > 0 && !isAlnum(line[i-1]) && !strings.HasSuffix(gap, "="),
			strings.HasSuffix(gap, ".. "), strings.HasSuffix(gap, ": ") && strings.Count(gap, ":") == 1:
			if end := try(l.valueAt(text, l.end+i)); end > 0 {
				return end
			}
		}
	}
	return 0
}

// isWrapped reports whether a value that comes after this wrapping is the label's.
func (l label) isWrapped(v value, wrapping, text string) bool {
	if !strings.Contains(wrapping, "\n") {
		return v.quoted
	}
	return l.tie == stated && (!isBlank(wrapping[0]) || strings.Contains(wrapping, "string(") || isSurelyGenerated(text[v.from:v.to]))
}

// hideLabelled hides a value and returns its end. A mistake that is remembered
// spreads, so a doubtful one is hidden here alone.
func (f *finder) hideLabelled(l label, v value) int {
	if l.level == doubtful && !isSurelyGenerated(f.text[v.from:v.to]) {
		f.hide(v.from, v.to)
	} else {
		f.hideValue(v.from, v.to)
	}
	return v.to
}

// findValue passes what stands between the label and its value, and notes the tie that this makes.
func (l *label) findValue(text string) (start int, ok bool) {
	closed := skipClosers(text, l.end)
	sign := skip(text, closed, isSpace)
	rest, before := text[sign:], text[:l.start]
	after := func(n int) int { return skip(text, sign+n, isSpace) }
	if start, ok := valueField(text, closed); ok {
		l.tie = stated
		return start, true
	}
	switch {
	case strings.HasPrefix(rest, "=") && sign == l.end && !hasAnyPrefix(rest, "=> ", `=>"`, "=>'", "== "):
		l.tie = stated
		switch {
		case hasAnySuffix(before, "?", "&", "&amp;"):
			l.tie, l.separator = assigned, '&'
		case strings.HasSuffix(before, ";") || isUpper(l.name[0]) && some(l.name, isLower) && l.level > doubtful:
			l.tie, l.separator = assigned, ';'
		case !some(l.name, isLower) || l.name[0] == '-':
			l.tie = assigned
		}
		return sign + 1, true
	case hasAnyPrefix(rest, "=== ", "!== ", "== ", "!= "):
		return after(3), true
	case hasAnyPrefix(rest, "=>", "-> ", ":= ", "?= ", "<- "):
		l.tie = stated
		return after(2), true
	case strings.HasPrefix(rest, "::") && !isGenerated(rest[2:skip(rest, 2, isVisible)]):
		return 0, false
	case hasAnyPrefix(rest, "=", ":"):
		l.tie = stated
		return afterType(text, after(1)), true
	case strings.HasPrefix(rest, ",") && closed > l.end, strings.HasPrefix(rest, "| "), hasAnyPrefix(rest, `("`, "('") && hasAnyPrefix(strings.ToLower(l.name), "set", "with"):
		return after(1), true
	case strings.HasPrefix(rest, "│"):
		return after(len("│")), true
	case sign == closed:
		return 0, false
	}
	if start = afterType(text, sign); start > sign {
		l.tie = stated
		return start, true
	}
	for _, words := range []string{"is: ", "is ", "was ", "set to ", "to ", "by "} {
		if hasPrefixFold(rest, words) {
			sign = after(len(words))
			break
		}
	}
	// SQL has PASSWORD 'value' and IDENTIFIED BY 'value'.
	if (l.name == "PASSWORD" || l.name == "IDENTIFIED") && strings.HasPrefix(text[sign:], "'") {
		l.tie = stated
	}
	return sign, true
}

// skipClosers passes the quote and bracket that end a name, as in ["password"].
func skipClosers(text string, at int) int {
	at += len(quoteAt(text, at))
	for _, closer := range []string{"]", "%5D", "[0]", "**"} {
		if strings.HasPrefix(text[at:], closer) {
			return at + len(closer)
		}
	}
	return at
}

// afterType passes the type in `password: str = VALUE` and `password string = VALUE`.
func afterType(text string, at int) int {
	end := skip(text, at, func(b byte) bool { return isLetter(b) || b == '&' || b == '[' || b == ']' })
	if end > at && strings.HasPrefix(text[end:], " = ") && quoteAt(text, end+3) != "" {
		return end + 3
	}
	return at
}

// valueField finds the value where a name and its value are two fields, as in
// {"name": "PASSWORD", "value": VALUE}. They may be on two lines.
func valueField(text string, at int) (start int, ok bool) {
	from := skip(text, at, func(b byte) bool { return isBlank(b) || strings.IndexByte(`,"'\`, b) >= 0 })
	end := skip(text, from, isLetter)
	if name := text[from:end]; name != "value" && !strings.HasSuffix(name, "Value") {
		return 0, false
	}
	sign := skip(text, skipClosers(text, end), isSpace)
	if !hasAnyPrefix(text[sign:], ":", "=") {
		return 0, false
	}
	return skip(text, sign+1, isSpace), true
}

// element hides the content of <password>VALUE</password>, and returns where that ends.
func (f *finder) element(l label) int {
	text := f.text
	open := skipBack(text, l.start, func(b byte) bool { return isWord(b) || b == ':' })
	if !strings.HasSuffix(text[:open], "<") || !hasAnyPrefix(text[l.end:], ">", " ") {
		return 0
	}
	rest := text[l.end:min(len(text), l.end+maxValueLen)]
	from, to := strings.IndexByte(rest, '>')+1, strings.Index(rest, "</"+text[open:l.end]+">")
	if from == 0 || to < from {
		if from != 1 {
			return 0
		}
		// With no end, it is more often a blank in a line of usage.
		l.tie = beside
		if v := l.valueAt(text, l.end+1); l.accepts(v, text) {
			return f.hideLabelled(l, v)
		}
		return 0
	}
	v := value{from: skip(text, l.end+from, isBlank), to: skipBack(text, l.end+to, isBlank), quoted: true}
	if content := text[v.from:max(v.from, v.to)]; strings.HasPrefix(content, "<![CDATA[") && strings.HasSuffix(content, "]]>") {
		v.from, v.to = v.from+len("<![CDATA["), v.to-len("]]>")
	} else if content == "" || strings.Contains(content, "\n") || content[0] == '<' && strings.Contains(content, "</") && !isGenerated(content) {
		return 0
	}
	if l.tie = stated; !l.accepts(v, text) {
		return 0
	}
	f.hideValue(v.from, v.to)
	return v.to
}

// header hides the credentials of an Authorization or Cookie header whose value
// starts at text[start]. It returns where they end, or 0 if there are none.
func (f *finder) header(l label, start int) int {
	text, name := f.text, strings.ToLower(l.name)
	if !hasAnySuffix(name, "authorization", "cookie") {
		return 0
	}
	start = unwrap(text, start)
	quote := quoteAt(text, start)
	from := start + len(quote)
	if quote == "" && strings.HasPrefix(text[from:], "[") {
		from++
	}
	end := skip(text, from, isWord)
	if strings.HasSuffix(name, "cookie") {
		if end == from || l.tie == beside && quote == "" || !strings.HasPrefix(text[end:], "=") {
			return 0
		}
		end = from + len(restOfLine(text, from))
		if v := l.valueAt(text, start); v.quoted {
			end = v.to
		} else if hasAnySuffix(text[:l.start], `"`, "'") {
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
		from = skip(text, end, isSpace)
		to := l.bareEnd(text, from)
		if credentials := text[from:to]; from > end && (l.tie != beside || quote != "") && !isSetting(credentials) && !isMessage(credentials) && quoteAt(text, from) == "" || from > end && len(credentials) >= pieceLen && isGenerated(credentials) {
			f.hideValue(from, to)
			return to
		}
	}
	return 0
}
