package match

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/output/terminal"
)

// A regular expression reads tens of megabytes a second, and a search for fixed
// words ten times as much. So output is first searched for words that every match must hold.

// words are texts of which every match holds at least one. An empty list rules nothing out.
type words struct {
	list [][]byte
	// anyCase is set if the words are in lower case and stand for any.
	anyCase bool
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
			return []string{slices.MaxFunc(stretches, byLength)}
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

func shortest(words []string) int { return len(slices.MinFunc(words, byLength)) }

func byLength(a, b string) int { return len(a) - len(b) }

// mayBeIn reports whether raw output may hold a match once it is drawn.
func (w *words) mayBeIn(raw []byte) bool {
	if len(w.list) == 0 {
		return true
	}
	script := terminal.Parse(string(raw))
	text := script.Text
	if w.anyCase {
		// The long s is the only case of an ASCII letter that ToLower leaves as it is.
		text = bytes.ReplaceAll(bytes.ToLower(text), []byte("\u017f"), []byte("s"))
	}
	// Where the cursor moves, a word can be drawn that was never printed in one piece.
	return !script.IsPlain() || slices.ContainsFunc(w.list, func(word []byte) bool { return bytes.Contains(text, word) })
}
