package cause

import (
	"unicode"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

func isWord(b byte) bool     { return scan.IsLetter(b) || scan.IsDigit(b) || b == '_' }
func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
