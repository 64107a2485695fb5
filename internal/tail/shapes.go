package tail

import "strings"

// A shape is a kind of token that its issuer made recognisable.
type shape struct {
	prefix  string
	minRest int
}

// shapes is indexed by first byte. The linker lays it out, so it costs nothing at start-up.
var shapes = ['z' + 1][]shape{
	'A': {{"AKIA", 16}, {"ASIA", 16}, {"AIza", 30}, {"AGE-SECRET-KEY-", 40}},
	'G': {{"GOCSPX-", 20}},
	'e': {{"eyJ", 20}},
	'g': {{"ghp_", 20}, {"gho_", 20}, {"ghu_", 20}, {"ghs_", 20}, {"ghr_", 20}, {"github_pat_", 20}, {"glpat-", 20}},
	'h': {{"hf_", 30}},
	'n': {{"npm_", 30}},
	'p': {{"pypi-", 50}},
	'r': {{"rk_live_", 10}, {"rk_test_", 10}},
	's': {{"sk-", 20}, {"sk_live_", 10}, {"sk_test_", 10}},
	'w': {{"whsec_", 16}},
	'x': {{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxr-", 10}, {"xoxs-", 10}, {"xoxe-", 10}, {"xapp-", 10}},
	'y': {{"ya29.", 20}},
}

// tokens finds the well-known shapes, and bearer tokens outside a header.
func (f *finder) tokens() {
	text := f.text
	for i := 0; i < len(text); i++ {
		if !isAlnum(text[i]) || afterEscape(text, i+1) {
			continue
		}
		for _, s := range shapes[text[i]] {
			if strings.HasPrefix(text[i:], s.prefix) {
				end, ok := s.match(text, i)
				if ok {
					f.hide(i, end)
					i = end - 1
				}
				break
			}
		}
		i = skip(text, i, isAlnum)
	}
	for i := range occurrences(text, "Bearer ") {
		from := i + len("Bearer ")
		if to := skip(text, from, isDottedToken); to-from >= 16 && looksRandom(text[from:to]) {
			f.hide(from, to)
		}
	}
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
	case "eyJ", "ya29.":
		accept = func(b byte) bool { return isWord(b) || b == '.' }
	}
	rest := sample[:skip(sample, 0, accept)]
	ok = len(rest) >= s.minRest
	switch s.prefix {
	case "eyJ": // any JSON in base64 starts so; a JWT has dots
		ok = ok && (strings.Contains(rest, ".ey") || strings.Count(rest, ".") >= 2 || len(rest) == 512 && strings.HasPrefix(rest, "hbGci"))
	case "AKIA", "ASIA":
		ok = len(rest) == s.minRest && !some(rest, isLower)
	case "npm_", "hf_": // also how their settings are named
		ok = skip(rest, 0, isAlnum) >= s.minRest
	case "sk-", "pypi-": // also how packages and branches are named
		ok = ok && (hasAnyPrefix(rest, "ant-", "proj-") || some(rest, isUpper) || skip(rest, 0, isAlnum) >= s.minRest || len(rest) >= 40)
	}
	if !ok {
		return 0, false
	}
	return skipBack(text, skip(text, from, accept), func(b byte) bool { return b == '.' }), true
}

// afterEscape reports whether text[at] follows a written-out \n, \r or \t, as in JSON.
func afterEscape(text string, at int) bool {
	return at >= 2 && at <= len(text) && text[at-2] == '\\' && strings.IndexByte("nrt", text[at-1]) >= 0
}

// urlCredentials finds scheme://user:password@, scheme://token@ and the secret paths of chat webhooks.
func (f *finder) urlCredentials() {
	text := f.text
	for i := range occurrences(text, "://") {
		from := i + len("://")
		to := skip(text, from, func(b byte) bool { return isBare(b) && b != '/' })
		if at := strings.LastIndexByte(text[from:to], '@'); at >= 0 {
			user, pass, _ := strings.Cut(text[from:from+at], ":")
			if len(user) >= 16 && looksRandom(user) && !strings.ContainsAny(user, ".,") {
				f.hide(from, from+len(user))
			}
			if !isSetting(pass) {
				f.hide(from+at-len(pass), from+at)
			}
		}
		for _, hook := range []string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"} {
			if strings.HasPrefix(text[from:], hook) {
				f.hide(from+len(hook), skip(text, from+len(hook), func(b byte) bool { return isToken(b) || b == ':' }))
			}
		}
	}
}
