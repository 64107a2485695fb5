package secret

import (
	"iter"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// labelWords are in every name that secrecyOf takes for a secret's, and in the words
// that come before a secret in a sentence or a command. Most output has none
// of them, so searching for them first saves most of the work.
var labelWords = []string{
	"pass", "pwd", "_pw", "-pw", "pw=", "pw:", "pw'", `pw"`, "pw ",
	"secret", "token", "key", "auth", "_pat", "-pat", "jwt", "cookie", "cred", "sig", "dsn", "webhook", "bearer", "identified",
}

// A trigram is a hash of three characters that ignores their case.
type trigram uint16

const trigrams = 1 << 15

func (t trigram) then(b byte) trigram { return (t<<5 | trigram(b&31)) % trigrams }

func trigramOf(text string) trigram { return trigram(0).then(text[0]).then(text[1]).then(text[2]) }

// A wordSet finds any of its lower-case words, of three letters or more, in one pass.
type wordSet struct {
	words  []string
	starts [trigrams]bool
}

func newWordSet(words ...string) *wordSet {
	s := &wordSet{words: words}
	for _, word := range words {
		s.starts[trigramOf(word)] = true
	}
	return s
}

// The sets are built on first use, since most runs of starter mask nothing.
var labelWordSet = sync.OnceValue(func() *wordSet { return newWordSet(labelWords...) })

func (s *wordSet) mayStart(t trigram) bool { return s.starts[t%trigrams] }

// in yields the offset of each of the words in text, in any case.
func (s *wordSet) in(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := s.next(text, 0); at >= 0 && yield(at); {
			at = s.next(text, at+1)
		}
	}
}

func (s *wordSet) next(text string, from int) int {
	for ; ; from++ {
		skipped := s.firstStart(text[min(from, len(text)):])
		if skipped < 0 {
			return -1
		}
		if from += skipped; isWordForPassedTest(text, from) {
			continue
		}
		for _, word := range s.words {
			if text[from+1]&31 == word[1]&31 && hasPrefixFold(text[from:], word) {
				return from
			}
		}
	}
}

// firstStart is the loop that all output passes through, so it does nothing else.
func (s *wordSet) firstStart(text string) int {
	var recent uint
	for i := range len(text) {
		recent = recent<<5 | uint(text[i]&31)
		if s.starts[recent%trigrams] && i >= 2 {
			return i - 2
		}
	}
	return -1
}

// isWordForPassedTest spots the commonest words that hold one of labelWords and name no secret.
// Every line of a long test log may have one, so they must cost little.
func isWordForPassedTest(text string, at int) bool {
	if !scan.HasAnyPrefix(text[at:], "PASS", "pass", "Pass") || at > 0 && isWord(text[at-1]) {
		return false
	}
	switch end := scan.Skip(text, at, isWord); text[at:end] {
	case "PASSED", "passed", "Passed":
		return true
	case "PASS":
		return !strings.HasPrefix(text[end:], "=")
	}
	return false
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
