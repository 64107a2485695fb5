package cause

import (
	"unicode"

	"github.com/rouse/rouse/internal/scan"
)

func isWord(b byte) bool     { return scan.IsLetter(b) || scan.IsDigit(b) || b == '_' }
func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// skipBack returns where the accepted bytes that end the text start.
func skipBack(text string, accept func(byte) bool) int {
	to := len(text)
	for to > 0 && accept(text[to-1]) {
		to--
	}
	return to
}
