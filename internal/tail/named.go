package tail

import "strings"

const maxNameLen = 80

// namedValues finds NAME=value, name: value, "name": "value", headers and --flag value.
func (f *finder) namedValues() {
	text := f.text
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '=', ':':
			i = max(i, f.assignment(i)-1)
		case '-':
			if i > 0 && !isSpace(text[i-1]) {
				continue
			}
			if end := skip(text, i, isWord); end < len(text) && text[end] == ' ' && isLetter(text[end-1]) {
				from, to, _ := valueAt(text, end+1, isBare)
				f.flagValue(text[i:end], from, to)
			}
		}
	}
}

// assignment judges the name and the value around the = or : at text[sign]. It
// returns the offset up to which there is nothing more to find.
func (f *finder) assignment(sign int) int {
	text := f.text
	nameEnd := skipBack(text, skipBack(text, sign, isSpace), func(b byte) bool { return b == '"' || b == '\'' || b == '\\' })
	nameStart := skipBack(text, nameEnd, isWord)
	if afterEscape(text, nameStart+1) {
		nameStart++
	}
	if nameEnd-nameStart < 3 || nameEnd-nameStart > maxNameLen {
		return sign
	}
	name := text[nameStart:nameEnd]
	level := secrecyOf(name)
	if level == public || hasAnyPrefix(text[sign+1:], "=", ":") {
		return sign
	}
	start := skip(text, sign+1, isSpace)
	tight := text[sign] == '=' && nameEnd == sign && start == sign+1
	inQuery := tight && hasAnySuffix(text[:nameStart], "?", "&")
	variable := tight && !some(name, isLower)
	from, to, quoted := valueAt(text, start, func(b byte) bool {
		if inQuery {
			return isBare(b) && b != '&'
		}
		return isBare(b) && (variable || b != ',' && b != ';')
	})
	if hasAnySuffix(strings.ToLower(name), "authorization", "cookie") {
		if end := f.header(name, from); end > 0 {
			return end
		}
	}
	if !variable && !quoted {
		to = max(from, skipBack(text, to, func(b byte) bool { return b == ')' || b == '}' || b == '.' }))
	}
	value := text[from:to]
	var credible bool
	switch {
	case level == doubtful:
		// Under a name like "key", hashes and UUIDs are identifiers.
		credible = (variable || inQuery) && looksRandom(value)
	case variable || inQuery || tight && name[0] == '-':
		credible = true
	case f.command && (tight || strings.HasPrefix(strings.ToLower(name), "x-")):
		credible = true
	default:
		credible = quoted && level == password || looksLikeCredential(value)
	}
	if credible && level.covers(value) {
		f.hide(from, to)
		return to
	}
	// Looking inside a long value again for each name in it would take quadratic time.
	if to-from > 512 && !quoted {
		return to
	}
	return sign
}

// header hides the credentials of an Authorization or Cookie header whose value
// starts at text[from]. It returns where they end, or 0 if there are none.
func (f *finder) header(name string, from int) int {
	text := f.text
	end := skip(text, from, isWord)
	if strings.HasSuffix(strings.ToLower(name), "cookie") {
		if !strings.HasPrefix(text[end:], "=") {
			return 0
		}
		end = skip(text, from, func(b byte) bool { return isBare(b) || b == ' ' })
		f.hide(from, end)
		return end
	}
	switch strings.ToLower(text[from:end]) {
	case "bearer", "basic", "token", "bot", "apikey", "negotiate", "ntlm":
		from = skip(text, end, isSpace)
		if to := skip(text, from, isBare); from > end && !isSetting(text[from:to]) {
			f.hide(from, to)
			return to
		}
	}
	return 0
}

// valueAt returns the bounds of the value that starts at text[start], without its quotes.
func valueAt(text string, start int, unquoted func(byte) bool) (from, to int, quoted bool) {
	for _, quote := range []string{`"`, `'`, `\"`} {
		if !strings.HasPrefix(text[start:], quote) {
			continue
		}
		from = start + len(quote)
		for to = from; to < len(text) && text[to] != '\n'; to++ {
			if strings.HasPrefix(text[to:], quote) {
				return from, to, true
			}
			if text[to] == '\\' {
				to++
			}
		}
		start = from
		break
	}
	return start, skip(text, start, unquoted), false
}

// looksLikeCredential tells a credential from the code and prose that also follow "token:".
func looksLikeCredential(value string) bool {
	return len(value) >= pieceLen && looksRandom(value) && !strings.ContainsAny(value, " ()[]{}<>:") &&
		(len(value) >= 32 || !strings.Contains(value, "."))
}
