package workspace

import (
	"bytes"
	"hash/fnv"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// substance identifies what a file says, however it is laid out. It is the sum
// of the hashes of its words and operators. Their order does not count, since
// formatters move comments and sort lists.
type substance uint64

const (
	// Formatters add and remove these freely.
	layoutMarks = ",;'\"`\\\uFEFF"
	// They add and remove brackets too, but only in pairs.
	openers, closers = "([{", ")]}"
)

// substanceOf leaves out the text that free matches, if free is not nil.
func substanceOf(content []byte, free *regexp.Regexp) (sum substance) {
	if content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")); free != nil {
		content = free.ReplaceAllLiteral(content, []byte(" "))
	}
	hash := fnv.New64a()
	add := func(token []byte) substance {
		hash.Reset()
		hash.Write(token)
		// FNV is nearly linear in the last byte, so without this mix two edits could cancel out.
		h := hash.Sum64()
		return substance(h * (h>>32 | 1))
	}
	for len(content) > 0 {
		r, size := utf8.DecodeRune(content)
		switch closed := strings.IndexRune(closers, r); {
		case unicode.IsSpace(r) || strings.ContainsRune(layoutMarks, r):
		case closed >= 0:
			sum -= add([]byte{openers[closed]})
		case unicode.IsDigit(r):
			// Formatters disagree on the letter case of 0xFF.
			size = lengthOfWord(content)
			sum += add(bytes.ToLower(content[:size]))
		case inWord(r):
			size = lengthOfWord(content)
			sum += add(content[:size])
		default:
			sum += add(content[:size])
		}
		content = content[size:]
	}
	return sum
}

func lengthOfWord(text []byte) int { return len(text) - len(bytes.TrimLeftFunc(text, inWord)) }

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
