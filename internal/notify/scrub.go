package notify

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/task"
)

const (
	hidden = "***"
	// tokenBytes is the length from which a value is hidden even inside a word.
	tokenBytes = 8
)

var (
	anyURL = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+]*://[^\s"]+`)
	// A library may join the pieces of a token in another way than the URL does.
	tokenPiece = regexp.MustCompile(`[a-zA-Z0-9]{8,}`)
)

// secretsOf lists what may be secret in a URL: all but its scheme, its host and the names of its options.
func secretsOf(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	password, _ := parsed.User.Password()
	secrets := append(strings.Split(parsed.Path, "/"), parsed.User.Username(), password)
	for _, values := range parsed.Query() {
		secrets = append(secrets, values...)
	}
	return secrets
}

// scrub returns err without any URL or secret, and still marked for retry as it was.
func scrub(err error, secrets []string) error {
	if err == nil {
		return nil
	}
	var forms []string
	for _, secret := range secrets {
		forms = append(append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret)), tokenPiece.FindAllString(secret, -1)...)
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	text := anyURL.ReplaceAllString(plain(err.Error()), hidden)
	for _, form := range forms {
		if len(form) >= tokenBytes {
			text = strings.ReplaceAll(text, form, hidden)
		} else if len(form) > 2 {
			text = regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(plain(form))+`($|\W)`).ReplaceAllString(text, "${1}"+hidden+"${2}")
		}
	}
	if task.IsPermanent(err) {
		return task.Permanent(errors.New(text))
	}
	if retry, ok := errors.AsType[*task.RetryError](err); ok {
		return task.RetryAfter(errors.New(text), retry.After)
	}
	return errors.New(text)
}
