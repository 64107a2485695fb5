package tail

import (
	"iter"
	"slices"
	"strings"
)

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool  { return 'a' <= b && b <= 'z' }
func isLetter(b byte) bool { return isUpper(b) || isLower(b) }
func isAlnum(b byte) bool  { return isLetter(b) || isDigit(b) }
func isWord(b byte) bool   { return isAlnum(b) || b == '_' || b == '-' }
func isBase64(b byte) bool { return isAlnum(b) || b == '+' || b == '/' || b == '=' }
func isToken(b byte) bool  { return isWord(b) || isBase64(b) }
func isSpace(b byte) bool  { return b == ' ' || b == '\t' }

func isBlank(b byte) bool   { return b <= ' ' }
func isVisible(b byte) bool { return b > ' ' }
func isSymbol(b byte) bool  { return !isAlnum(b) }

func isHexOrDash(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'f' || b == '-' }

// isVariableChar accepts what the name of an environment variable is made of.
func isVariableChar(b byte) bool { return isUpper(b) || isDigit(b) || b == '_' }

// isBare accepts what a value without quotes is made of.
func isBare(b byte) bool { return b > ' ' && b != '"' && b != '\'' && b != '`' && b != '\\' }

// skip returns the offset of the first byte from text[from] on that is not accepted.
func skip(text string, from int, accept func(byte) bool) int {
	for from < len(text) && accept(text[from]) {
		from++
	}
	return from
}

// skipBack returns where the accepted bytes that end text[:to] start.
func skipBack(text string, to int, accept func(byte) bool) int {
	for to > 0 && accept(text[to-1]) {
		to--
	}
	return to
}

func every(text string, accept func(byte) bool) bool { return skip(text, 0, accept) == len(text) }

func some(text string, accept func(byte) bool) bool {
	return !every(text, func(b byte) bool { return !accept(b) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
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
