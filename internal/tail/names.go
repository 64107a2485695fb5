package tail

import (
	"slices"
	"strings"
)

// A secrecy is what a name says about its value.
type secrecy int

const (
	public   secrecy = iota
	doubtful         // KEY, AUTH: as often a setting or an identifier
	secret
	password // a secret that may be a plain word or a number
)

// secrecyOf judges the name of a variable, flag, header or field.
func secrecyOf(name string) secrecy {
	words := wordsOf(name)
	level := public
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		level = max(level, secrecyOfWord(previous, word))
	}
	if level == public {
		return public
	}
	switch words[0] {
	case "NO", "USE", "SKIP", "WITH", "ENABLE", "DISABLE", "ASK", "MAX", "MIN", "NUM":
		return public
	}
	switch words[len(words)-1] {
	case "URL", "URI":
		if !slices.Contains(words, "WEBHOOK") {
			return public
		}
	case "FILE", "PATH", "DIR", "SOCK", "SOCKET", "STDIN", "FD", "ENV", "VAR", "CMD", "COMMAND", "HELPER",
		"NAME", "USER", "USERNAME", "EMAIL", "ID", "ARN", "HOST", "PORT", "DOMAIN", "ENDPOINT", "REGION",
		"TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "STORE", "FORMAT", "ALGORITHM", "PREFIX", "SCOPE",
		"ENABLED", "REQUIRED", "LENGTH", "SIZE", "COUNT", "LIMIT", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "VERSION":
		return public
	}
	return level
}

func secrecyOfWord(previous, word string) secrecy {
	switch word {
	case "PASS", "PWD", "PW":
		if previous != "" {
			return secret
		}
	case "KEY", "KEYS":
		switch previous {
		case "API", "SECRET", "PRIVATE", "ACCESS", "SIGNING", "ENCRYPTION", "MASTER", "LICENSE", "ACCOUNT":
			return secret
		case "PUBLIC", "PUB", "CACHE", "SORT", "PRIMARY", "FOREIGN", "PARTITION", "IDEMPOTENCY", "ROUTING", "GPG":
			return public
		}
		return doubtful
	case "AUTH", "PAT", "JWT", "COOKIE", "TOKENS", "SECRETS", "CREDS", "SIG", "SIGNATURE":
		return doubtful
	case "CREDENTIAL", "CREDENTIALS", "AUTHORIZATION", "DSN", "WEBHOOK", "BEARER":
		return secret
	}
	switch {
	case hasAnySuffix(word, "PASSWORD", "PASSWD", "PASSPHRASE", "SSHPASS"):
		return password
	case hasAnySuffix(word, "TOKEN", "SECRET", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY"):
		return secret
	}
	return public
}

// wordsOf splits snake, kebab and camel case into upper-case words.
func wordsOf(name string) []string {
	upper := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return min(r, '~')
	}, name)
	if len(upper) != len(name) {
		name = upper
	}
	words := make([]string, 0, 4)
	for from := 0; from < len(name); {
		to := skip(name, skip(name, from, isUpper), isLower)
		if to > from {
			words = append(words, upper[from:to])
		}
		from = max(to, from+1)
	}
	return words
}

// covers reports whether a value given under a name of this secrecy is a secret.
func (s secrecy) covers(value string) bool {
	switch {
	case s == public || isSetting(value) || isPath(value):
		return false
	case every(value, func(b byte) bool { return isDigit(b) || b == '.' }):
		return s == password || s == secret && len(value) >= 10
	case s == doubtful:
		return len(value) >= pieceLen && (looksRandom(value) || len(value) >= 16 || strings.Contains(value, ":"))
	}
	return true
}

// isSetting accepts switches, and references to a secret that is kept elsewhere.
func isSetting(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "nil",
		"enabled", "disabled", "default", "auto", "required", "optional", "undefined":
		return true
	}
	name, isVariable := strings.CutPrefix(value, "$")
	return hasAnyPrefix(value, "${", "$(") || strings.Trim(value, "*") == "" ||
		isVariable && every(name, isWord) && !some(name, isLower)
}

// isPath has to tell a path from base64 that happens to start with a slash.
func isPath(value string) bool {
	if hasAnyPrefix(value, "./", "../", "~/", "/Users/", "/Volumes/", "/Library/") ||
		hasAnySuffix(value, ".pem", ".key", ".json", ".p12", ".pub", ".crt", ".txt", ".yaml", ".yml") && !strings.Contains(value, "://") {
		return true
	}
	top := skip(value, 1, isLower)
	return strings.HasPrefix(value, "/") && top > 3 && strings.HasPrefix(value[top:], "/")
}

// looksRandom tells generated text from words and numbers.
func looksRandom(text string) bool {
	humps := 0
	for i := 1; i < len(text); i++ {
		if isLower(text[i-1]) && isUpper(text[i]) {
			humps++
		}
	}
	return some(text, isDigit) && some(text, isLetter) || humps >= 2 && 5*humps >= len(text)
}
