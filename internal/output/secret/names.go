package secret

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A secrecy is what a name says about its value.
type secrecy int

const (
	publicName   secrecy = iota
	doubtfulName         // KEY, AUTH: as often a setting or an identifier
	secretName
	passwordName // a secret that may be a plain word or a number
)

// secrecyOf judges the name of a variable, flag, header or field.
func secrecyOf(name string) secrecy {
	words := wordsOf(name)
	level := publicName
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		level = max(level, secrecyOfWord(previous, word))
	}
	if level == publicName {
		return publicName
	}
	switch words[0] {
	case "NO", "USE", "SKIP", "WITH", "ENABLE", "DISABLE", "ASK", "MAX", "MIN", "NUM":
		return publicName
	}
	if last := words[len(words)-1]; isSettingWord(last) && (last != "URL" && last != "URI" || !slices.Contains(words, "WEBHOOK")) {
		return publicName
	}
	return level
}

// isSettingWord accepts the last words of names whose values are no secret, as in TOKEN_FILE.
func isSettingWord(word string) bool {
	switch word {
	case "URL", "URI", "FILE", "PATH", "DIR", "SOCK", "SOCKET", "STDIN", "FD", "ENV", "VAR", "CMD", "COMMAND", "HELPER",
		"NAME", "USER", "USERNAME", "EMAIL", "ID", "ARN", "HOST", "PORT", "DOMAIN", "ENDPOINT", "REGION",
		"TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "STORE", "FORMAT", "ALGORITHM", "PREFIX", "SCOPE",
		"ENABLED", "REQUIRED", "LENGTH", "SIZE", "COUNT", "LIMIT", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "VERSION":
		return true
	}
	return false
}

// endsInSecretWord tells db_password from password_hint, which only mentions one.
func endsInSecretWord(name string) bool {
	words := wordsOf(name)
	for _, word := range slices.Backward(words) {
		switch word {
		case "BASE", "VALUE", "STRING", "PLAIN", "RAW", "CONFIRM", "CONFIRMATION", "PROD", "PRODUCTION", "STAGING", "DEV", "OLD", "NEW":
		default:
			return word == "IDENTIFIED" || word == "KEY" || secrecyOfWord("DB", word) > doubtfulName
		}
	}
	return false
}

func secrecyOfWord(previous, word string) secrecy {
	switch word {
	case "PASS", "PWD", "PW":
		switch previous {
		case "":
		case "DB", "MYSQL", "PG", "REDIS", "SMTP", "MAIL", "ADMIN", "ROOT", "USER":
			return passwordName
		default:
			return secretName
		}
	case "KEY", "KEYS":
		switch previous {
		case "API", "SECRET", "PRIVATE", "ACCESS", "SIGNING", "ENCRYPTION", "MASTER", "LICENSE", "ACCOUNT":
			return secretName
		case "PUBLIC", "PUB", "CACHE", "SORT", "PRIMARY", "FOREIGN", "PARTITION", "IDEMPOTENCY", "ROUTING", "GPG":
			return publicName
		}
		return doubtfulName
	case "AUTH", "PAT", "JWT", "COOKIE", "TOKENS", "SECRETS", "CREDS", "SIG", "SIGNATURE":
		return doubtfulName
	case "CREDENTIAL", "CREDENTIALS", "AUTHORIZATION", "DSN", "WEBHOOK", "BEARER":
		return secretName
	}
	switch {
	case scan.HasAnySuffix(word, "PASSWORD", "PASSWD", "PASSPHRASE", "PASSCODE", "SSHPASS", "REQUIREPASS", "STOREPASS", "KEYPASS"):
		return passwordName
	case scan.HasAnySuffix(word, "TOKEN", "SECRET", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY"):
		return secretName
	}
	return publicName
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
		to := scan.Skip(name, scan.Skip(name, from, scan.IsUpper), isLower)
		if to > from {
			words = append(words, upper[from:to])
		}
		from = max(to, from+1)
	}
	return words
}

// appliesTo reports whether a value given under a name of this secrecy is a secret.
func (s secrecy) appliesTo(value string) bool {
	switch {
	case s == publicName || isPlaceholder(value) || isPath(value):
		return false
	case every(value, func(b byte) bool { return scan.IsDigit(b) || b == '.' }):
		return s == passwordName || s == secretName && len(value) >= 10
	case s == doubtfulName:
		return len(value) >= pieceLen && (hasMixedCharacters(value) || isGenerated(value) || len(value) >= 16 || strings.Contains(value, ":"))
	}
	return true
}
