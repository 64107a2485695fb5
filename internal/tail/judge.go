package tail

import (
	"strings"

	"github.com/rouse/rouse/internal/scan"
)

// accepts reports whether a value is the secret that its label names. The same
// words come before code and prose, so the looser the tie, the more the value must look the part.
func (l label) accepts(v value, text string) bool {
	content := text[v.from:v.to]
	if !l.level.covers(content) || isPlaceInFile(content) && !isGenerated(content) || l.tie != assigned && !v.quoted && isConstant(content) {
		return false
	}
	generated := len(content) >= minSecret && isGenerated(content) && !isFormat(content)
	if l.level == doubtful {
		if l.tie == assigned {
			return looksRandom(content) || generated
		}
		return l.tie == stated && generated && l.isKey(content)
	}
	if l.tie == assigned {
		return generated || !l.isArgument(v, text)
	}
	plain := !namesTheSecret(l.name)
	if l.tie == beside || plain {
		return l.looksThePart(v, content) ||
			!plain && isMadeUp(content) && (l.name[0] == '-' || v.quoted || len(content) >= 12 && !isWords(content))
	}
	switch {
	case !v.quoted && (isCode(content) || isNameOfSecret(content)):
		return false
	case generated && (isSurelyGenerated(content) || l.level == password && v.quoted || !strings.Contains(content, " ") && (l.level == password || len(content) >= 12 && !isWords(content))):
		return true
	case isMessage(content) || strings.EqualFold(strings.Join(wordsOf(content), ""), strings.Join(wordsOf(l.name), "")) && !some(content, scan.IsDigit):
		return false
	case isMadeUp(content), len(content) >= 12 && every(content, isToken) && looksRandom(content) && (v.quoted && oddity(content) > 0 || !isWords(content)):
		return true
	case v.quoted && isLookUp(text[:v.from]):
		return false
	case v.quoted:
		return l.level == password || len(content) >= pieceLen && !strings.Contains(content, " ") && l.grantsAccess()
	}
	return l.level == password && l.isSettingLine(v, text) || l.isLogField(v, text)
}

// looksThePart accepts a value that would be taken for a secret even if it only stood near its label.
func (l label) looksThePart(v value, content string) bool {
	if isSurelyGenerated(content) {
		return v.quoted || !isCode(content)
	}
	return v.quoted && len(content) >= 12 && every(content, isVisible) && isGenerated(content) && !isFormat(content) && namesTheSecret(l.name) && l.grantsAccess()
}

// grantsAccess is false for a token that may be a parser's, and a pass that may be a compiler's.
func (l label) grantsAccess() bool {
	name := strings.ToLower(l.name)
	return l.level == password || !scan.HasAnySuffix(name, "token", "pass") || scan.ContainsAny(name, "access", "auth", "api", "refresh", "session", "bearer", "secret", "private")
}

// isKey tells a key from the hashes, UUIDs and other identifiers that are also called one.
func (l label) isKey(content string) bool {
	if every(content, isHexOrDash) {
		return len(content) >= 32 && len(wordsOf(l.name)) > 1 && scan.HasAnySuffix(l.name, "key", "Key", "KEY")
	}
	if !every(content, isDottedToken) && (oddity(content) < 2*float64(len(content)) || !strings.HasSuffix(strings.ToLower(l.name), "key")) {
		return false
	}
	// The key of a cache is words and hashes, joined by dashes.
	for part := range strings.SplitSeq(content, "-") {
		if len(part) >= 4 && len(part) < len(content) && every(part, isLower) && !isGenerated(part) {
			return false
		}
	}
	return len(content) >= 12 && !strings.Contains(content, " ") && !isCode(content) && isSurelyGenerated(content) && !scan.ContainsAny(strings.ToLower(l.name), "sig", "keys")
}

// isArgument accepts Password=name in a call such as connect(Password=name).
func (l label) isArgument(v value, text string) bool {
	return !v.quoted && some(l.name, isLower) && l.name[0] != '-' && scan.HasAnySuffix(text[:l.start], "(", ", ") &&
		scan.HasAnyPrefix(text[v.to:], ",", ")") && secrecyOf(text[v.from:v.to]) != public
}

// isLookUp accepts the start of getenv("NAME") or settings["name"], up to the name.
func isLookUp(before string) bool {
	before = strings.ToLower(before[max(0, len(before)-16):])
	call := before[:max(0, len(before)-1)]
	return scan.HasAnySuffix(call, "env(", "get(", "getpass(", "input(") || len(call) > 1 && call[len(call)-1] == '[' && scan.IsLetter(call[len(call)-2])
}

// isSettingLine accepts a line of YAML or INI that gives a plain word: `password: sunshine`.
func (l label) isSettingLine(v value, text string) bool {
	content := text[v.from:v.to]
	return l.startsLine(text) && strings.TrimSpace(restOfLine(text, v.to)) == "" &&
		len(content) >= minSecret && every(content, func(b byte) bool { return isLower(b) || b == '-' || b == ' ' }) && secrecyOf(content) == public
}

func (l label) startsLine(text string) bool {
	indent := scan.SkipBack(text, l.start, func(b byte) bool { return scan.IsSpace(b) || b == '-' })
	return indent == 0 || text[indent-1] == '\n'
}

// isPassphrase accepts three or more plain words that are no sentence.
func isPassphrase(line string) bool {
	return every(line, func(b byte) bool { return isLower(b) || b == ' ' }) && len(strings.Fields(line)) >= 3 && !isMessage(line)
}

// isLogField accepts password=sunshine, which has neither the spaces nor the commas of code.
func (l label) isLogField(v value, text string) bool {
	content := text[v.from:v.to]
	return v.from == l.end+1 && text[l.end] == '=' && (v.to == len(text) || isBlank(text[v.to]) || text[v.to] == '&' || text[v.to] == ';') &&
		(l.level == password || len(content) >= pieceLen) && !isCode(content) && secrecyOf(content) == public
}

// isMadeUp accepts the passwords that people think of, such as Summer2024!.
func isMadeUp(content string) bool {
	if len(content) < minSecret || strings.ContainsAny(content, " ()[]{}<>:,") || strings.Contains(content, ".") && len(content) < 32 {
		return false
	}
	if scan.HasAnyPrefix(strings.ToLower(content), "uint", "float", "sha", "base64", "utf") && len(content) <= pieceLen {
		return false
	}
	return every(content, scan.IsDigit) || some(content, scan.IsDigit) && some(content, scan.IsLetter) || strings.ContainsAny(content[1:], "!@#$%^") && some(content, scan.IsLetter)
}

// isNameOfSecret accepts a long name in code that itself speaks of a secret, such as testRSA2048PrivateKey.
func isNameOfSecret(content string) bool {
	name := content[:scan.Skip(content, 0, func(b byte) bool { return isAlnum(b) || b == '_' })]
	return len(name) >= 16 && every(content[len(name):], isCloser) && surprise(name) < 6.5 && secrecyOf(name) != public
}

// isConstant accepts 0x1f, a regular expression's literal, and the start of an array's.
func isConstant(content string) bool {
	word, _, _ := strings.Cut(strings.TrimPrefix(content, "-"), " ")
	digits, isHex := strings.CutPrefix(strings.TrimRight(word, ",;)}"), "0x")
	return isHex && len(digits) <= 16 && every(digits, isHexOrDash) || scan.HasAnyPrefix(content, "/^[", "/^(", "[...]", "[]byte{")
}

// isCode accepts a call, an index or a path of names, such as cfg.token or os.Getenv(k).
func isCode(content string) bool {
	content = strings.TrimLeft(content, "&*!$@([]")
	end := scan.Skip(content, 0, func(b byte) bool { return isAlnum(b) || b == '_' || b == '.' })
	head := content[:end]
	if !some(head, scan.IsLetter) || scan.IsDigit(head[0]) || oddity(head) > 11 && !isWords(head) {
		return false
	}
	if end == len(content) || content[end] == ' ' || content[end] == ',' || content[end] == ';' {
		return strings.Contains(head, ".") && (isWords(head) || surprise(content) < 6)
	}
	if !scan.HasAnyPrefix(content[end:], "(", "[", "{", "::", "->", "<") || surprise(head) > 6.5 {
		return false
	}
	return surprise(content) < 5.7 || strings.Trim(content[end:], "(),;") == "" || isWords(head) && surprise(content) < 7.5
}

// isWords accepts names and phrases, which mostly consist of words even where
// their capitals or digits make them surprising as a whole.
func isWords(content string) bool {
	if odd := oddity(content); odd > 20 && odd > float64(len(content)) {
		return false
	}
	inWords, letters := 0, 0
	for _, word := range wordsOf(content) {
		if letters += len(word); len(word) >= 3 && surprise(strings.ToLower(word)) <= 4.7 {
			inWords += len(word)
		}
	}
	return inWords >= 6 && 3*inWords >= 2*letters && 2*letters >= len(content)+2
}
