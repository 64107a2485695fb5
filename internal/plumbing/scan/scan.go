// Package scan has the small steps by which masking and the search for a
// failure's cause read output, where regular expressions would be too slow.
package scan

import (
	"slices"
	"strings"
)

// IsDigit accepts 0 to 9.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// IsUpper accepts A to Z.
func IsUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

// IsLetter accepts A to Z in either case.
func IsLetter(b byte) bool { return IsUpper(b &^ 0x20) }

// IsSpace accepts a space and a tab.
func IsSpace(b byte) bool { return b == ' ' || b == '\t' }

// Skip returns the offset of the first byte from text[from] on that is not accepted.
func Skip(text string, from int, accept func(byte) bool) int {
	for from < len(text) && accept(text[from]) {
		from++
	}
	return min(from, len(text))
}

// SkipBack returns where the accepted bytes that end text[:to] start.
func SkipBack(text string, to int, accept func(byte) bool) int {
	for to > 0 && accept(text[to-1]) {
		to--
	}
	return to
}

// ContainsAny reports whether text holds any of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// HasAnyPrefix reports whether text starts with any of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// HasAnySuffix reports whether text ends with any of the suffixes.
func HasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
