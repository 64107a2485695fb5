package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// isSecret reports whether a value is the secret that its label names. The same
// words also occur in code and prose, so outside of data the value must look like a secret too.
func (l label) isSecret(v value, text string) bool {
	content := text[v.from:v.to]
	if !l.level.appliesTo(content) || isPlaceInFile(content) && !isGenerated(content) || l.syntax != inData && !v.quoted && isConstant(content) {
		return false
	}
	generated := len(content) >= minSecret && isGenerated(content) && !isPrintfFormat(content)
	if l.level == doubtfulName {
		if l.syntax == inData {
			return hasMixedCharacters(content) || generated
		}
		return l.syntax == inDataOrCode && generated && l.isKey(content)
	}
	if l.syntax == inData {
		return generated || !l.isArgument(v, text)
	}
	plain := !endsInSecretWord(l.name)
	if l.syntax == inProse || plain {
		return l.isSecretEvenInProse(v, content) ||
			!plain && looksLikeChosenPassword(content) && (l.name[0] == '-' || v.quoted || len(content) >= 12 && !isMostlyWords(content))
	}
	switch {
	case !v.quoted && (isCode(content) || isNameOfSecret(content)):
		return false
	case generated && (isSurelyGenerated(content) || l.level == passwordName && v.quoted || !strings.Contains(content, " ") && (l.level == passwordName || len(content) >= 12 && !isMostlyWords(content))):
		return true
	case isMessage(content) || strings.EqualFold(strings.Join(wordsOf(content), ""), strings.Join(wordsOf(l.name), "")) && !some(content, scan.IsDigit):
		return false
	case looksLikeChosenPassword(content), len(content) >= 12 && every(content, isToken) && hasMixedCharacters(content) && (v.quoted && randomness(content) > 0 || !isMostlyWords(content)):
		return true
	case v.quoted && isLookUp(text[:v.from]):
		return false
	case v.quoted:
		return l.level == passwordName || len(content) >= pieceLen && !strings.Contains(content, " ") && l.grantsAccess()
	}
	return l.level == passwordName && l.isSettingLine(v, text) || l.isLogField(v, text)
}

// isSecretEvenInProse accepts a value that is random enough to be masked when it only stands near its label.
func (l label) isSecretEvenInProse(v value, content string) bool {
	if isSurelyGenerated(content) {
		return v.quoted || !isCode(content)
	}
	return v.quoted && len(content) >= 12 && every(content, isVisible) && isGenerated(content) && !isPrintfFormat(content) && endsInSecretWord(l.name) && l.grantsAccess()
}

// grantsAccess is false for a token that may be a parser's, and a pass that may be a compiler's.
func (l label) grantsAccess() bool {
	name := strings.ToLower(l.name)
	return l.level == passwordName || !scan.HasAnySuffix(name, "token", "pass") || scan.ContainsAny(name, "access", "auth", "api", "refresh", "session", "bearer", "secret", "private")
}

// isKey tells a key from the hashes, UUIDs and other identifiers that are also called one.
func (l label) isKey(content string) bool {
	if every(content, isHexOrDash) {
		return len(content) >= 32 && len(wordsOf(l.name)) > 1 && scan.HasAnySuffix(l.name, "key", "Key", "KEY")
	}
	if !every(content, isDottedToken) && (randomness(content) < 2*float64(len(content)) || !strings.HasSuffix(strings.ToLower(l.name), "key")) {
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
		scan.HasAnyPrefix(text[v.to:], ",", ")") && secrecyOf(text[v.from:v.to]) != publicName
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
		len(content) >= minSecret && every(content, func(b byte) bool { return isLower(b) || b == '-' || b == ' ' }) && secrecyOf(content) == publicName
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
		(l.level == passwordName || len(content) >= pieceLen) && !isCode(content) && secrecyOf(content) == publicName
}

// looksLikeChosenPassword accepts the passwords that people think of, such as Summer2024!.
func looksLikeChosenPassword(content string) bool {
	if len(content) < minSecret || strings.ContainsAny(content, " ()[]{}<>:,") || strings.Contains(content, ".") && len(content) < 32 {
		return false
	}
	if scan.HasAnyPrefix(strings.ToLower(content), "uint", "float", "sha", "base64", "utf") && len(content) <= pieceLen {
		return false
	}
	return every(content, scan.IsDigit) || some(content, scan.IsDigit) && some(content, scan.IsLetter) || strings.ContainsAny(content[1:], "!@#$%^") && some(content, scan.IsLetter)
}
