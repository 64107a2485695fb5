package secret

import (
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A shape is a kind of token that its issuer made recognisable.
type shape struct {
	prefix  string
	minRest int
}

// shapes are the tokens that are masked whatever their rest looks like.
var shapes = []shape{
	{"AKIA", 16}, {"ASIA", 16}, {"AIza", 30}, {"AGE-SECRET-KEY-", 40}, {"GOCSPX-", 20}, {"eyJ", 20},
	{"ghp_", 20}, {"gho_", 20}, {"ghu_", 20}, {"ghs_", 20}, {"ghr_", 20}, {"github_pat_", 20}, {"glpat-", 20},
	{"hf_", 30}, {"npm_", 30}, {"pypi-", 50}, {"rk_live_", 10}, {"rk_test_", 10}, {"sk-", 20}, {"sk_live_", 10}, {"sk_test_", 10},
	{"whsec_", 16}, {"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxr-", 10}, {"xoxs-", 10}, {"xoxe-", 10}, {"xapp-", 10}, {"ya29.", 20},
}

var shapeStarts = sync.OnceValue(func() *wordSet {
	var prefixes []string
	for _, s := range slices.Concat(shapes, issuedPrefixes) {
		prefixes = append(prefixes, s.prefix)
	}
	return newWordSet(prefixes...)
})

// A token is known by its prefix, so it need not be remembered. One that is longer
// than longToken is, since a tail may cut its prefix off.
const longToken = 1 << 10

// findTokens finds the well-known shapes, and bearer tokens outside a header.
func (f *finder) findTokens() {
	text, starts := f.text, shapeStarts()
	const shortest = 16
	for i := 0; i+shortest <= len(text); i++ {
		if !isAlnum(text[i]) || afterEscape(text, i+1) {
			continue
		}
		if starts.mayStart(trigramOf(text[i:])) {
			if end := tokenEnd(text, i); end > i {
				f.hide(i, end)
				if end-i > longToken {
					f.recognise(text[i:end])
				}
				i = end - 1
			}
		}
		i = scan.Skip(text, i, isAlnum)
	}
	// Terraform Cloud's tokens and Azure's client secrets have their marks inside.
	for _, mark := range []string{".atlasv1.", "7Q~", "8Q~"} {
		done := 0
		for i := range occurrences(text, mark) {
			if i < done {
				continue
			}
			isPart := func(b byte) bool { return isWord(b) || b == '.' || b == '~' }
			from := scan.SkipBack(text, i, isPart)
			if done = scan.Skip(text, i, isPart); done-i >= 34 && isGenerated(text[i:done]) {
				f.hide(from, done)
			}
		}
	}
	for i := range occurrences(text, "Bearer ") {
		from := i + len("Bearer ")
		if to := scan.Skip(text, from, isDottedToken); to-from >= 16 && hasMixedCharacters(text[from:to]) {
			f.hideAndRemember(from, to)
		}
	}
}

// tokenEnd returns the end of the token that starts at text[at], or 0.
func tokenEnd(text string, at int) int {
	for _, s := range shapes {
		if text[at] == s.prefix[0] && strings.HasPrefix(text[at:], s.prefix) {
			if end, ok := s.match(text, at); ok {
				return end
			}
		}
	}
	for _, s := range issuedPrefixes {
		if text[at] == s.prefix[0] && strings.HasPrefix(text[at:], s.prefix) {
			if end, ok := s.matchGenerated(text, at); ok {
				return end
			}
		}
	}
	return 0
}

// matchGenerated is match for a prefix that also starts names, or turns up in base64.
func (s shape) matchGenerated(text string, at int) (end int, ok bool) {
	from := at + len(s.prefix)
	accept := func(b byte) bool { return isDottedToken(b) || b == '~' }
	rest := text[from:min(len(text), from+512)]
	rest = rest[:scan.Skip(rest, 0, accept)]
	if len(rest) < s.minRest || !isGenerated(rest[:s.minRest]) || isMostlyWords(rest) || !isAlnum(rest[0]) && !isAlnum(rest[1]) {
		return 0, false
	}
	if every(s.prefix, isAlnum) && at > 0 && (text[at-1] == '+' || text[at-1] == '/' || text[at-1] == '-') {
		return 0, false
	}
	return scan.SkipBack(text, scan.Skip(text, from, accept), func(b byte) bool { return b == '.' }), true
}

func isDottedToken(b byte) bool { return isToken(b) || b == '.' }

// match returns the end of the token whose prefix is at text[at].
func (s shape) match(text string, at int) (end int, ok bool) {
	from := at + len(s.prefix)
	// Judging by the start alone keeps a long run of near misses linear.
	sample := text[from:min(len(text), from+512)]
	accept := isWord
	switch s.prefix {
	case "whsec_":
		accept = isToken
	case "eyJ", "ya29.", "glpat-":
		accept = func(b byte) bool { return isWord(b) || b == '.' }
	}
	rest := sample[:scan.Skip(sample, 0, accept)]
	ok = len(rest) >= s.minRest
	switch s.prefix {
	case "eyJ": // any JSON in base64 starts so; a JWT has dots
		ok = ok && (strings.Contains(rest, ".ey") || strings.Count(rest, ".") >= 2 || len(rest) == 512 && strings.HasPrefix(rest, "hbGci"))
	case "AKIA", "ASIA":
		ok = len(rest) == s.minRest && !some(rest, isLower)
	case "npm_", "hf_": // also how their settings are named
		ok = scan.Skip(rest, 0, isAlnum) >= s.minRest
	case "sk-", "pypi-": // also how packages and branches are named
		ok = ok && (scan.HasAnyPrefix(rest, "ant-", "proj-", "lf-") || some(rest, scan.IsUpper) || scan.Skip(rest, 0, isAlnum) >= s.minRest || len(rest) >= 40)
	}
	if !ok {
		return 0, false
	}
	return scan.SkipBack(text, scan.Skip(text, from, accept), func(b byte) bool { return b == '.' }), true
}

// afterEscape reports whether text[at] follows a written-out \n, \r or \t, as in JSON.
func afterEscape(text string, at int) bool {
	return at >= 2 && at <= len(text) && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0
}
