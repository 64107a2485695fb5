package secret

import (
	_ "embed"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// Text is judged by its cost, which is how many bits each character takes when the
// one before it is known. These are the highest costs at which text still counts as
// each kind. They were fitted to the leak tests and to real text, as docs/contribute/evidence.md says.
const (
	maxWordCost        = 4.7 // one word of a name
	maxFirstWordCost   = 5   // the word with which a message starts
	maxProseCost       = 5.3 // the text that follows a value
	maxFieldNameCost   = 5.5 // a field's name, with nothing else to show that it is one
	maxCodeCost        = 5.7 // a call or an index, with its arguments
	maxShortNameCost   = 6   // a dotted name, or a field's name that more text follows
	maxIdentifierCost  = 6.5 // a name in code
	maxPhraseCost      = 7   // several words, with their punctuation
	maxHandWrittenCost = 7.5 // anything that a person writes
)

// These are levels of randomness, in bits. Each further bit doubles the odds that a text was generated.
const (
	probablyGenerated    = 3
	surelyGenerated      = 8
	tooRandomForName     = 11
	tooRandomForVariable = 16
	tooRandomForWords    = 20
)

// pairCosts says how many bits each character costs after each other one, in source
// code and its comments. A rare pair costs more.
// It has a row for each first character, and a
// hexadecimal digit for each second one. TestCountPairs writes it.
//
//go:embed pairs.txt
var pairCosts string

// pairKinds counts the printable ASCII characters, and one kind for all others.
const pairKinds = 96

func pairKind(b byte) int { return min(int(max(b, ' ')-' '), pairKinds-1) }

// costPerChar returns the mean cost of text's characters. Words and code cost about
// four bits each, and generated text costs seven to eleven.
func costPerChar(text string) float64 {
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
func isGenerated(text string) bool { return randomness(text) > probablyGenerated }

// isSurelyGenerated is isGenerated for where a mistake would hide ordinary text.
func isSurelyGenerated(text string) bool {
	if word, _, more := strings.Cut(text, " "); more && (len(word) >= 12 || costPerChar(text) < maxPhraseCost) && !isGenerated(word) {
		return false
	}
	return len(text) >= pieceLen && randomness(text) > surelyGenerated && !scan.HasAnyPrefix(strings.TrimLeft(text, "(<"), "http://", "https://") && !isMostlyWords(text) && !isPrintfFormat(text)
}

var formatMarks = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", "%s", " ", "%v", " ", "%q", " ", "%d", " ", "%w", " ", "%#v", " ", "${", " ")

// isPrintfFormat accepts source code's strings that look generated only because of their escapes and printf verbs.
func isPrintfFormat(text string) bool {
	if !strings.ContainsAny(text, `\%$`) {
		return false
	}
	rest := formatMarks.Replace(text)
	return len(text)-len(rest) >= 2 && (!some(rest, isAlnum) || randomness(rest) < 0)
}

// randomness returns how many more bits text costs as words or code than as a random
// draw from the sorts of characters in it.
func randomness(text string) float64 {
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
	return (costPerChar(text) - math.Log2(float64(max(alphabet, 26)))) * float64(utf8.RuneCountInString(text))
}

// hasMixedCharacters accepts letters that are mixed with digits or keep changing case.
// Unlike isGenerated, it takes in the passwords that people make up.
func hasMixedCharacters(text string) bool {
	humps := 0
	for i := 1; i < len(text); i++ {
		if isLower(text[i-1]) && scan.IsUpper(text[i]) {
			humps++
		}
	}
	return some(text, scan.IsDigit) && some(text, scan.IsLetter) || humps >= 2 && 5*humps >= len(text)
}

// isMostlyWords accepts names and phrases, which mostly consist of words even where
// their capitals or digits make them look generated as a whole.
func isMostlyWords(content string) bool {
	if bits := randomness(content); bits > tooRandomForWords && bits > float64(len(content)) {
		return false
	}
	inWords, letters := 0, 0
	for _, word := range wordsOf(content) {
		if letters += len(word); len(word) >= 3 && costPerChar(strings.ToLower(word)) <= maxWordCost {
			inWords += len(word)
		}
	}
	return inWords >= 6 && 3*inWords >= 2*letters && 2*letters >= len(content)+2
}
