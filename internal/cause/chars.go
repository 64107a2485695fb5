package cause

import (
	"slices"
	"strings"
	"unicode"
)

func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isUpper(b byte) bool    { return 'A' <= b && b <= 'Z' }
func isLetter(b byte) bool   { return isUpper(b &^ 0x20) }
func isWord(b byte) bool     { return isLetter(b) || isDigit(b) || b == '_' }
func isSpace(b byte) bool    { return b == ' ' || b == '\t' }
func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// skip returns the offset of the first byte from text[from] on that is not accepted.
func skip(text string, from int, accept func(byte) bool) int {
	for from < len(text) && accept(text[from]) {
		from++
	}
	return min(from, len(text))
}

// skipBack returns where the accepted bytes that end the text start.
func skipBack(text string, accept func(byte) bool) int {
	to := len(text)
	for to > 0 && accept(text[to-1]) {
		to--
	}
	return to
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
