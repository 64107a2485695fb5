package secret

import (
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// isPlaceholder accepts switches, blanks to fill in, and references to a secret that is kept elsewhere.
func isPlaceholder(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "nil",
		"enabled", "disabled", "default", "auto", "required", "optional", "undefined",
		"%s", "%q", "%v", "{}", "[]", "redacted", "[redacted]", "[filtered]", "[hidden]":
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && every(name, isWord) && (!some(name, isLower) || !hasMixedCharacters(name) && !isGenerated(name)) {
		return true
	}
	if maskLen(value) > 0 || strings.Trim(value, "*.…•") == "" {
		return true
	}
	for _, frame := range [][2]string{{"${", "}"}, {"$(", ")"}, {"#{", "}"}, {"{", "}"}, {"<", ">"}, {"%(", ")s"}, {"%", "%"}} {
		if inside, ok := strings.CutPrefix(value, frame[0]); ok && (frame[0][0] == '$' || strings.HasSuffix(inside, frame[1])) {
			inside = strings.Trim(inside, "{}()<>% ")
			return inside == "" || !isGenerated(inside) && !isGenerated(strings.ToLower(inside)) || every(inside, isVariableChar) ||
				frame[0] == "${" && every(inside, isDottedToken) && randomness(inside) < tooRandomForVariable
		}
	}
	return false
}

// isPath has to tell a path from a generated value that happens to start like one.
func isPath(value string) bool {
	if !every(value, func(b byte) bool { return isWord(b) || b >= utf8.RuneSelf || strings.IndexByte("/.~@+ ", b) >= 0 }) {
		return false
	}
	if name, ok := strings.CutPrefix(strings.TrimLeft(value, ".~"), "/"); ok && value[0] != '/' {
		return strings.ContainsAny(name, "/.") || !isGenerated(name)
	}
	return scan.HasAnyPrefix(value, "/Users/", "/Volumes/", "/Library/", "/home/", "/root/", "/tmp/", "/var/", "/run/", "/etc/") ||
		scan.HasAnySuffix(value, ".pem", ".key", ".json", ".p12", ".pub", ".crt", ".txt", ".yaml", ".yml") ||
		strings.HasPrefix(value, "/") && strings.Count(value, "/") > 1 && !isGenerated(value)
}

// isPlaceInFile accepts text that starts like main.go:12.
func isPlaceInFile(text string) bool {
	end := scan.Skip(text, 0, func(b byte) bool { return isWord(b) || b == '/' || b == '.' })
	extension := scan.SkipBack(text, end, isLower)
	return extension > 2 && extension < end && text[extension-1] == '.' &&
		end+1 < len(text) && (text[end] == ':' || text[end] == '(') && scan.IsDigit(text[end+1])
}

// isMessage accepts what a program says about a secret, or the name of its type.
func isMessage(value string) bool {
	if isGenerated(value) && len(value) > 4 {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(value)) {
		switch strings.Trim(word, ".,:;!?()[]|&*") {
		case "a", "an", "the", "is", "are", "was", "be", "has", "not", "no", "to", "of", "for", "or", "if", "too", "your",
			"must", "should", "cannot", "can't", "does", "please", "enter", "expected", "unexpected", "required", "optional",
			"invalid", "incorrect", "wrong", "missing", "empty", "unset", "expired", "denied", "failed", "error", "ok", "found",
			"unknown", "mismatch", "unauthorized", "forbidden", "permission", "changed", "skipped", "passed", "eof",
			"string", "str", "bytes", "byte", "bool", "boolean", "number", "int", "any", "object", "text", "none", "null", "undefined":
			return true
		}
	}
	return false
}

// isNameOfSecret accepts a long name in code that itself speaks of a secret, such as testRSA2048PrivateKey.
func isNameOfSecret(content string) bool {
	name := content[:scan.Skip(content, 0, func(b byte) bool { return isAlnum(b) || b == '_' })]
	return len(name) >= 16 && every(content[len(name):], isCloser) && costPerChar(name) < maxIdentifierCost && secrecyOf(name) != publicName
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
	if !some(head, scan.IsLetter) || scan.IsDigit(head[0]) || randomness(head) > tooRandomForName && !isMostlyWords(head) {
		return false
	}
	if end == len(content) || content[end] == ' ' || content[end] == ',' || content[end] == ';' {
		return strings.Contains(head, ".") && (isMostlyWords(head) || costPerChar(content) < maxShortNameCost)
	}
	if !scan.HasAnyPrefix(content[end:], "(", "[", "{", "::", "->", "<") || costPerChar(head) > maxIdentifierCost {
		return false
	}
	return costPerChar(content) < maxCodeCost || strings.Trim(content[end:], "(),;") == "" || isMostlyWords(head) && costPerChar(content) < maxHandWrittenCost
}
