package secret

import (
	"iter"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

func isLower(b byte) bool  { return 'a' <= b && b <= 'z' }
func isAlnum(b byte) bool  { return scan.IsLetter(b) || scan.IsDigit(b) }
func isWord(b byte) bool   { return isAlnum(b) || b == '_' || b == '-' }
func isBase64(b byte) bool { return isAlnum(b) || b == '+' || b == '/' || b == '=' }
func isToken(b byte) bool  { return isWord(b) || isBase64(b) }

func isBlank(b byte) bool   { return b <= ' ' }
func isVisible(b byte) bool { return b > ' ' }
func isSymbol(b byte) bool  { return !isAlnum(b) }

func isHexOrDash(b byte) bool { return scan.IsDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'f' || b == '-' }

// isVariableChar accepts what the name of an environment variable is made of.
func isVariableChar(b byte) bool { return scan.IsUpper(b) || scan.IsDigit(b) || b == '_' }

// isBare accepts what a value without quotes is made of.
func isBare(b byte) bool { return b > ' ' && b != '"' && b != '\'' && b != '`' && b != '\\' }

func every(text string, accept func(byte) bool) bool { return scan.Skip(text, 0, accept) == len(text) }

func some(text string, accept func(byte) bool) bool {
	return !every(text, func(b byte) bool { return !accept(b) })
}

// occurrences yields the offsets at which part occurs in text, without overlaps.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(part) {
			i := strings.Index(text[from:], part)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// isURLChar accepts what an escaped value in a URL is made of.
func isURLChar(b byte) bool { return isWord(b) || strings.IndexByte("%.~+", b) >= 0 }
