package secret

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// InEnv returns the secrets in an environment of NAME=VALUE entries: the
// values of variables with secret-looking names, and the credentials inside any value.
func InEnv(env []string) []string {
	var secrets, settings []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if isPlainWord(value) && isSettingName(name) {
			settings = append(settings, value)
		}
		if secrecyOf(name).appliesTo(value) {
			secrets = append(secrets, value)
		}
		f := finder{text: value, command: true}
		f.findByPattern()
		secrets = append(secrets, f.values()...)
	}
	// A word that is also the name of the database or of its user is in sight anyway, and masking it there would give it away.
	return distinct(slices.DeleteFunc(secrets, func(value string) bool { return len(value) < minSecret || slices.Contains(settings, value) }))
}

// values returns what the finder has marked, as written and URL-decoded.
func (f *finder) values() []string {
	var values []string
	secret := f.result()
	for from := 0; from < len(secret); from++ {
		to := from
		for to < len(secret) && secret[to] {
			to++
		}
		if to > from {
			values = append(values, f.text[from:to])
			if decoded, err := url.PathUnescape(f.text[from:to]); err == nil {
				values = append(values, decoded)
			}
		}
		from = to
	}
	return values
}

// distinct drops repeats and stock passwords.
func distinct(secrets []string) []string {
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), isStockPassword)
}

// isStockPassword accepts the passwords of development set-ups, which hide nothing and
// are words that output is full of.
func isStockPassword(value string) bool {
	switch strings.ToLower(value) {
	case "password", "secret", "postgres", "example", "testing", "development", "temporal", "mariadb", "rabbitmq", "elastic", "docker", "localhost":
		return true
	}
	return false
}

// InDotenv is InEnv for the entries of a .env file. Such a file is
// where secrets are kept, so any value counts unless it reads as a setting.
func InDotenv(entries []string) []string {
	secrets := InEnv(entries)
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if _, address, ok := strings.Cut(value, "://"); ok {
			// Some services put the key in the path.
			_, path, _ := strings.Cut(address, "/")
			for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
				if len(part) >= 16 && isGenerated(part) && !isMostlyWords(part) {
					secrets = append(secrets, part)
				}
			}
		} else if len(value) >= pieceLen && !isSettingName(name) && secretName.appliesTo(value) && !readsAsSetting(value) {
			secrets = append(secrets, value)
		}
	}
	return distinct(secrets)
}

func isSettingName(name string) bool {
	words := append([]string{""}, wordsOf(name)...)
	switch last := words[len(words)-1]; last {
	case "ID":
		return false
	case "IMAGE", "TAG", "MODEL", "BUCKET", "BRANCH", "COMMIT", "SHA", "LANG", "LOCALE", "TZ", "ZONE", "OPTIONS", "OPTS", "FLAGS", "ADDR", "ADDRESS", "HOSTS", "DATABASE", "DB":
		return true
	default:
		return isSettingWord(last)
	}
}

// readsAsSetting accepts words, names, hosts, lists and numbers.
func readsAsSetting(value string) bool {
	if !some(value, scan.IsLetter) && (len(value) < 12 || strings.ContainsAny(value, ".:-,")) {
		return true
	}
	if len(value) < 16 && every(value, func(b byte) bool { return isLower(b) || scan.IsDigit(b) || b == '-' || b == '.' }) && strings.ContainsAny(value, "-.") {
		return true
	}
	if isGenerated(value) && !isMostlyWords(value) {
		return false
	}
	return !looksLikeChosenPassword(value) && (len(value) < 20 || strings.ContainsAny(value, " .,:/_"))
}
