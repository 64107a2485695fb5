package tail

import (
	"net/url"
	"slices"
	"strings"
)

// SecretsIn returns the secrets in an environment of NAME=VALUE entries: the
// values of variables with secret-looking names, and the credentials inside any value.
func SecretsIn(env []string) []string {
	var secrets []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if secrecyOf(name).covers(value) {
			secrets = append(secrets, value)
		}
		f := finder{text: value, command: true}
		f.patterns()
		secrets = append(secrets, f.values()...)
	}
	return distinct(slices.DeleteFunc(secrets, func(value string) bool { return len(value) < minSecret }))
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

// distinct drops repeats, and the stock passwords of development set-ups, which
// hide nothing and are words that output is full of.
func distinct(secrets []string) []string {
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(value string) bool {
		switch strings.ToLower(value) {
		case "password", "secret", "postgres", "example", "testing", "development", "temporal":
			return true
		}
		return false
	})
}
