package match

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A regular expression reads tens of megabytes a second, and a search for fixed
// words reads gigabytes. So output is first searched for words that every match must hold.

// words are texts of which every match holds at least one. An empty list rules nothing out.
type words struct {
	list [][]byte
	// anyCase is set if the words are in lower case and stand for any.
	anyCase bool
	lowered []byte
}

func wordsOf(pattern string) words {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return words{}
	}
	var w words
	needed := w.neededBy(tree.Simplify())
	for _, word := range needed {
		if w.anyCase {
			word = strings.ToLower(word)
		}
		w.list = append(w.list, []byte(word))
	}
	return w
}

func (w *words) neededBy(tree *syntax.Regexp) []string {
	switch tree.Op {
	case syntax.OpLiteral:
		w.anyCase = w.anyCase || tree.Flags&syntax.FoldCase != 0
		// Only ASCII is compared here, so the longest stretch of it stands for the whole.
		stretches := strings.FieldsFunc(string(tree.Rune), func(r rune) bool { return r >= utf8.RuneSelf })
		if len(stretches) > 0 {
			return []string{slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) })}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return w.neededBy(tree.Sub[0])
	case syntax.OpConcat:
		var best []string
		for _, part := range tree.Sub {
			if needed := w.neededBy(part); needed != nil && (best == nil || shortest(needed) > shortest(best)) {
				best = needed
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, branch := range tree.Sub {
			needed := w.neededBy(branch)
			if needed == nil {
				return nil
			}
			all = append(all, needed...)
		}
		return all
	}
	return nil
}

func shortest(words []string) int {
	length := math.MaxInt
	for _, word := range words {
		length = min(length, len(word))
	}
	return length
}

// anyIn reports whether the text may hold a match.
func (w *words) anyIn(text []byte) bool {
	if w.anyCase && len(w.list) > 0 {
		// The Kelvin sign and the long s are the only other letters that are cases of ASCII ones.
		if bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f")) {
			return true
		}
		w.lowered = append(w.lowered[:0], text...)
		for i, b := range w.lowered {
			w.lowered[i] = lowerCase[b]
		}
		text = w.lowered
	}
	return len(w.list) == 0 || slices.ContainsFunc(w.list, func(word []byte) bool { return bytes.Contains(text, word) })
}

var lowerCase = func() (table [256]byte) {
	for b := range table {
		if table[b] = byte(b); 'A' <= b && b <= 'Z' {
			table[b] += 'a' - 'A'
		}
	}
	return table
}()
