package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/task"
)

const (
	// minToken keeps a token from being guessed.
	minToken    = 32
	minPassword = 10
)

// NetworkAPI says who may call the API on ROUSE_LISTEN.
type NetworkAPI struct {
	// Tokens all have the same rights. There are several so that one can replace another.
	Tokens []string `json:"tokens"`
}

// App is the one address at which a product is called, and the secret that signs each call.
type App struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

func (a App) validate() error {
	if a == (App{}) {
		return nil
	}
	const minSecretBytes = 24
	if key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(a.Secret, "whsec_")); err != nil || len(key) < minSecretBytes {
		return fmt.Errorf("secret must be whsec_ and at least %d random bytes in base64: `echo whsec_$(openssl rand -base64 32)` makes one", minSecretBytes)
	}
	return validateHTTP("url", a.URL)
}

// Limits keep one owner of a product from taking what others need. 0 is no limit.
type Limits struct {
	Jobs         int           `json:"jobs"`
	JobsPerOwner int           `json:"jobs_per_owner"`
	OpenPerOwner int           `json:"open_per_owner"`
	InboxAge     task.Duration `json:"inbox_age"`
}

// validateService keeps the values out of its errors, since they are secrets.
func (c Config) validateService() error {
	all := []error{inKey("app", c.App.validate())}
	if min(c.Limits.Jobs, c.Limits.JobsPerOwner, c.Limits.OpenPerOwner) < 0 {
		all = append(all, errors.New("limits must be counts, or 0 for no limit"))
	}
	for i, token := range c.API.Tokens {
		all = append(all, validateToken(fmt.Sprintf("api.tokens[%d]", i), token))
	}
	if c.Fleet.ApplyToken != "" {
		all = append(all, validateToken("fleet.apply_token", c.Fleet.ApplyToken))
	}
	switch address, err := url.Parse(c.Store); {
	case c.Store == "":
	case err != nil || (address.Scheme != "postgres" && address.Scheme != "postgresql"):
		all = append(all, errors.New("store must be like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded"))
	case len(c.Fleet.Queues) == 0:
		all = append(all, errors.New("store holds the tasks of shared queues: name one in fleet.queues, or drop store"))
	}
	return errors.Join(all...)
}

func validateToken(key, token string) error {
	if len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%s must be at least %d ASCII characters with no space: `openssl rand -hex 32` makes one", key, minToken)
	}
	return nil
}

func (c Config) serviceSecrets() []string {
	secrets := append([]string{c.Fleet.ApplyToken, c.App.Secret}, c.API.Tokens...)
	if address, err := url.Parse(c.Store); err == nil {
		password, _ := address.User.Password()
		secrets = append(secrets, password, address.Query().Get("password"))
	}
	// A password such as "postgres" would mask an ordinary word. Within its URL it is masked by its shape.
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minPassword })
}

// SourceOf returns the application that keeps a session's keys, if one does.
func (c Config) SourceOf(session task.SessionID) (Source, bool) {
	for _, source := range c.Sources {
		if owns, _ := path.Match(source.Sessions, string(session)); owns || source.Sessions == "" {
			return source, true
		}
	}
	return Source{}, false
}

// CheckChannels refuses a name that is neither a channel's nor the inbox's.
func (c Config) CheckChannels(picked []string) error {
	names := []string{task.Inbox}
	for _, channel := range c.Notify {
		names = append(names, channel.Name)
	}
	for _, name := range picked {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no channel %q in %s: use one of %s", name, c.Path, strings.Join(names, ", "))
		}
	}
	return nil
}
