package tail

import (
	_ "embed"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/scan"
)

// pairCosts says how surprising each character is after each other one in source
// code and its comments, in bits. It has a row for each first character, and a
// hexadecimal digit for each second one. TestCountPairs writes it.
//
//go:embed pairs.txt
var pairCosts string

// pairKinds counts the printable ASCII characters, and one kind for all others.
const pairKinds = 96

func pairKind(b byte) int { return min(int(max(b, ' ')-' '), pairKinds-1) }

// surprise returns the mean cost of text's characters. Words and code cost about
// four bits each, and generated text costs seven to eleven.
func surprise(text string) float64 {
	const enough = 256
	total, count, previous := 0, 0, pairKind(' ')
	for i := range min(len(text), enough) {
		if !utf8.RuneStart(text[i]) {
			continue
		}
		kind := pairKind(text[i])
		total += strings.IndexByte("0123456789abcdef", pairCosts[previous*(pairKinds+1)+kind])
		previous, count = kind, count+1
	}
	return float64(total) / float64(max(count, 1))
}

// isGenerated reports whether text is likelier to have been drawn at random than
// to have been written as words or code.
func isGenerated(text string) bool { return oddity(text) > 3 }

// isSurelyGenerated is isGenerated for where a mistake would hide ordinary text.
func isSurelyGenerated(text string) bool {
	if word, _, more := strings.Cut(text, " "); more && (len(word) >= 12 || surprise(text) < 7) && !isGenerated(word) {
		return false
	}
	return len(text) >= pieceLen && oddity(text) > 8 && !scan.HasAnyPrefix(strings.TrimLeft(text, "(<"), "http://", "https://") && !isWords(text) && !isFormat(text)
}

var formatMarks = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", "%s", " ", "%v", " ", "%q", " ", "%d", " ", "%w", " ", "%#v", " ", "${", " ")

// isFormat accepts source code's strings that are odd only for their escapes and their blanks for printf.
func isFormat(text string) bool {
	if !strings.ContainsAny(text, `\%$`) {
		return false
	}
	rest := formatMarks.Replace(text)
	return len(text)-len(rest) >= 2 && (!some(rest, isAlnum) || oddity(rest) < 0)
}

// oddity returns how many more bits text costs as words or code than as a random
// draw from the sorts of characters in it.
func oddity(text string) float64 {
	if word, _, _ := strings.Cut(strings.TrimPrefix(strings.Trim(text, `[]()".: `), "0x"), " "); len(word) >= pieceLen && every(word, isHexOrDash) && some(word, scan.IsDigit) && (some(word, scan.IsLetter) || len(word) >= 12 && every(word, scan.IsDigit)) {
		return 2 * float64(len(word))
	}
	text = text[:min(len(text), 256)]
	alphabet := 0
	for _, sort := range []struct {
		has  func(byte) bool
		size int
	}{{isLower, 26}, {scan.IsUpper, 26}, {scan.IsDigit, 10}, {isSymbol, 10}} {
		if some(text, sort.has) {
			alphabet += sort.size
		}
	}
	return (surprise(text) - math.Log2(float64(max(alphabet, 26)))) * float64(utf8.RuneCountInString(text))
}

// looksRandom accepts letters that are mixed with digits or keep changing case.
// Unlike isGenerated, it takes in the passwords that people make up.
func looksRandom(text string) bool {
	humps := 0
	for i := 1; i < len(text); i++ {
		if isLower(text[i-1]) && scan.IsUpper(text[i]) {
			humps++
		}
	}
	return some(text, scan.IsDigit) && some(text, scan.IsLetter) || humps >= 2 && 5*humps >= len(text)
}

// isSetting accepts switches, blanks to fill in, and references to a secret that is kept elsewhere.
func isSetting(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "nil",
		"enabled", "disabled", "default", "auto", "required", "optional", "undefined",
		"%s", "%q", "%v", "{}", "[]", "redacted", "[redacted]", "[filtered]", "[hidden]":
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && every(name, isWord) && (!some(name, isLower) || !looksRandom(name) && !isGenerated(name)) {
		return true
	}
	if maskLen(value) > 0 || strings.Trim(value, "*.…•") == "" {
		return true
	}
	for _, frame := range [][2]string{{"${", "}"}, {"$(", ")"}, {"#{", "}"}, {"{", "}"}, {"<", ">"}, {"%(", ")s"}, {"%", "%"}} {
		if inside, ok := strings.CutPrefix(value, frame[0]); ok && (frame[0][0] == '$' || strings.HasSuffix(inside, frame[1])) {
			inside = strings.Trim(inside, "{}()<>% ")
			return inside == "" || !isGenerated(inside) && !isGenerated(strings.ToLower(inside)) || every(inside, isVariableChar) ||
				frame[0] == "${" && every(inside, isDottedToken) && oddity(inside) < 16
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
