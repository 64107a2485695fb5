package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const maxNameLen = 80

// A label is a name that says that a secret follows.
type label struct {
	name       string
	start, end int
	level      secrecy
	syntax     syntax
	// separator is what parts this field from the next, where that is known.
	separator byte
}

// A syntax is the kind of text in which a label and its value stand.
type syntax int

const (
	// inProse is `password VALUE` or `("password", VALUE)`, which is mostly prose or code.
	inProse syntax = iota
	// inDataOrCode is `password: VALUE` or `password = VALUE`, which may be either.
	inDataOrCode
	// inData is `PASSWORD=VALUE`, `--password=VALUE` or `<password>VALUE`, which is data.
	inData
)

// findLabelledValues finds each name of a secret, and hides the value that goes with it.
func (f *finder) findLabelledValues() {
	text, done := f.text, 0
	for at := range labelWordSet().in(text) {
		if at < done {
			continue
		}
		l := label{start: scan.SkipBack(text, at, isWord), end: scan.Skip(text, at, isWord)}
		if afterEscape(text, l.start+1) {
			l.start++
		} else if strings.HasSuffix(text[:l.start], "%") && at >= l.start+2 && scan.IsDigit(text[l.start]) {
			// The name follows an escape in a URL, as in user%5Bpassword%5D.
			l.start += 2
		}
		l.name, done = text[l.start:l.end], l.end
		// Base64 often ends in pw=, so those two letters count only as a name of their own.
		endsBase64 := at+len("pw") == l.end && (at > l.start || scan.HasAnySuffix(text[:at], "/", "+"))
		if len(l.name) > maxNameLen || endsBase64 {
			continue
		}
		if l.level = l.secrecyIn(text); l.level != publicName {
			done = max(done, f.valueOf(l))
		}
	}
}

// secrecyIn is secrecyOf with what the text around the name adds.
func (l label) secrecyIn(text string) secrecy {
	before, after := text[:l.start], text[l.end:]
	switch strings.ToLower(l.name) {
	case "pw":
		// It is also a common variable in code, so it counts only as the name of a field.
		if scan.HasAnyPrefix(after[len(quoteAt(after, 0)):], ":", "=", " =>") {
			return passwordName
		}
		return publicName
	case "pwd":
		// It is also the working directory, which has a slash in it.
		isQuotedField := quoteAt(text, l.end) != "" && !strings.ContainsAny(restOfLine(text, l.end), `/\`)
		if strings.HasSuffix(before, ";") || l.name == "Pwd" || isQuotedField || isSecretAfterPwd(strings.TrimLeft(after, `=:>"' `)) {
			return passwordName
		}
		return publicName
	case "pass":
		// It is also what tests do.
		if l.name != "PASS" || strings.HasPrefix(after, "=") {
			return secretName
		}
	case "sshpass":
		// In small letters it is the program.
		if l.name == "sshpass" {
			return publicName
		}
	case "identified":
		return passwordName
	case "key":
		// People write names with spaces: API key.
		if start := scan.SkipBack(text, max(0, l.start-1), scan.IsLetter); strings.HasSuffix(before, " ") {
			return secrecyOfWord(strings.ToUpper(text[start:l.start-1]), "KEY")
		}
	}
	return secrecyOf(l.name)
}

func isSecretAfterPwd(text string) bool {
	word := text[:scan.Skip(text[:min(len(text), 128)], 0, isVisible)]
	return !isPath(strings.TrimRight(word, `"',;}`)) && !isCode(word) && (isSurelyGenerated(word) || looksLikeChosenPassword(strings.TrimRight(word, `"',;}`)) && word[0] != '/')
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
	if f.command && l.syntax == inDataOrCode && (start == l.end+1 && text[l.end] == '=' || hasPrefixFold(l.name, "x-")) {
		l.syntax = inData
	}
	if end := f.header(l, start); end > 0 {
		return end
	}
	// What looks like the wrapping of a value may be the start of one, so both are tried.
	if inner := unwrap(text, start); inner > start && maskLen(text[start:]) == 0 {
		if v := l.valueAt(text, inner); l.isWrapped(v, text[start:inner], text) && l.isSecret(v, text) {
			return f.hideLabelled(l, v)
		}
	}
	v := l.valueAt(text, start)
	if l.isSecret(v, text) {
		end := f.hideLabelled(l, v)
		// A plan or a diff gives the new value after the old one.
		const arrow = `" -> `
		if strings.HasPrefix(text[end:], arrow) {
			if next := l.valueAt(text, end+len(arrow)); l.isSecret(next, text) {
				return f.hideLabelled(l, next)
			}
		}
		return end
	}
	if end := v.endIfLong(); end > 0 {
		return end
	}
	if scan.HasAnyPrefix(text[v.from:], maskStart, "***") {
		return 0
	}
	return f.valueNearby(l)
}

// isWrapped reports whether a value that comes after this wrapping is the label's.
func (l label) isWrapped(v value, wrapping, text string) bool {
	if !strings.Contains(wrapping, "\n") {
		return v.quoted
	}
	return l.syntax == inDataOrCode && (!isBlank(wrapping[0]) || strings.Contains(wrapping, "string(") || isSurelyGenerated(text[v.from:v.to]))
}

// hideLabelled hides a value and returns its end. A remembered value is masked in the
// whole log, so one that may be a name in code is hidden only here.
func (f *finder) hideLabelled(l label, v value) int {
	mayBeAName := l.level == doubtfulName || l.level == secretName && l.syntax != inData && !v.quoted && scan.HasAnyPrefix(f.text[v.to:], ",", ";", ")", " |", " {")
	if mayBeAName && !isSurelyGenerated(f.text[v.from:v.to]) {
		f.hide(v.from, v.to)
	} else {
		f.hideAndRemember(v.from, v.to)
	}
	return v.to
}

// findValue passes what stands between the label and its value, and notes which syntax that is.
func (l *label) findValue(text string) (start int, ok bool) {
	closed := skipClosers(text, l.end)
	sign := scan.Skip(text, closed, scan.IsSpace)
	rest, before := text[sign:], text[:l.start]
	after := func(n int) int { return scan.Skip(text, sign+n, scan.IsSpace) }
	if start, ok := valueField(text, closed); ok {
		l.syntax = inDataOrCode
		return start, true
	}
	switch {
	case strings.HasSuffix(before, "setvariable variable=") && closed > l.end:
		// Azure Pipelines and GitHub Actions take variables from lines of output.
		l.syntax = inData
		return closed, true
	case strings.HasSuffix(before, " name=") && strings.HasPrefix(rest, "::"):
		l.syntax = inData
		return sign + len("::"), true
	case strings.HasPrefix(rest, "=") && sign == l.end && !scan.HasAnyPrefix(rest, "=> ", `=>"`, "=>'", "== "):
		l.syntax = inDataOrCode
		switch {
		case scan.HasAnySuffix(before, "?", "&", "&amp;"):
			l.syntax, l.separator = inData, '&'
		case strings.HasSuffix(before, ";") || scan.IsUpper(l.name[0]) && some(l.name, isLower) && l.level > doubtfulName:
			l.syntax, l.separator = inData, ';'
		case !some(l.name, isLower) || l.name[0] == '-':
			l.syntax = inData
		}
		return sign + 1, true
	case strings.HasPrefix(text[l.end:], "%5D="):
		// This is a field of a form, as in user%5Bpassword%5D=.
		l.syntax, l.separator = inData, '&'
		return sign + 1, true
	case strings.HasPrefix(rest, "%3D"):
		// This is a query inside another one.
		l.syntax, l.separator = inData, '&'
		return sign + len("%3D"), true
	case scan.HasAnyPrefix(rest, "=== ", "!== ", "== ", "!= "):
		return after(3), true
	case scan.HasAnyPrefix(rest, "=>", "-> ", ":= ", "?= ", "<- "):
		l.syntax = inDataOrCode
		return after(2), true
	case strings.HasPrefix(rest, "::") && !isGenerated(rest[2:scan.Skip(rest[:min(len(rest), 128)], 2, isVisible)]):
		return 0, false
	case scan.HasAnyPrefix(rest, "=", ":"):
		l.syntax = inDataOrCode
		return afterType(text, after(1)), true
	case strings.HasPrefix(rest, ",") && closed > l.end, strings.HasPrefix(rest, "| "), scan.HasAnyPrefix(rest, `("`, "('") && scan.HasAnyPrefix(strings.ToLower(l.name), "set", "with"):
		return after(1), true
	case strings.HasPrefix(rest, "│"):
		return after(len("│")), true
	case sign == closed:
		return 0, false
	}
	if start = afterType(text, sign); start > sign {
		l.syntax = inDataOrCode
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
		l.syntax = inDataOrCode
	}
	// These commands take a name and then its value.
	if scan.HasAnySuffix(before, "configure set ", "config set ", "set -x ", "set -gx ", "set -Ux ", "setenv ", "ENV ") {
		l.syntax = inDataOrCode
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
	end := scan.Skip(text, at, func(b byte) bool { return scan.IsLetter(b) || b == '&' || b == '[' || b == ']' })
	if end > at && strings.HasPrefix(text[end:], " = ") && quoteAt(text, end+3) != "" {
		return end + 3
	}
	return at
}

// valueField finds the value where a name and its value are two fields, as in
// {"name": "PASSWORD", "value": VALUE}. They may be on two lines.
func valueField(text string, at int) (start int, ok bool) {
	from := scan.Skip(text, at, func(b byte) bool { return isBlank(b) || strings.IndexByte(`,"'\`, b) >= 0 })
	end := scan.Skip(text, from, scan.IsLetter)
	if name := text[from:end]; name != "value" && !strings.HasSuffix(name, "Value") {
		return 0, false
	}
	sign := scan.Skip(text, skipClosers(text, end), scan.IsSpace)
	if !scan.HasAnyPrefix(text[sign:], ":", "=") {
		return 0, false
	}
	return scan.Skip(text, sign+1, scan.IsSpace), true
}
