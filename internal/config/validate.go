package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

const maxChannels = 32

// Parse reads a config file's content.
func Parse(path string, data []byte) (Config, error) {
	c := defaults(path)
	if err := decode(path, data, &c); err != nil {
		return defaults(path), err
	}
	if err := c.validate(); err != nil {
		return defaults(path), fmt.Errorf("%s has a bad value: %w", path, err)
	}
	if c.Notify == nil {
		c.Notify = []Channel{{Desktop: true, Implied: true}}
	}
	c.nameChannels()
	c.takeRefreshSettings()
	return c, nil
}

func (c Config) validate() error {
	if len(c.Notify) > maxChannels {
		return fmt.Errorf("notify has %d channels, over the limit of %d", len(c.Notify), maxChannels)
	}
	var all []error
	names := []string{task.Inbox}
	for i, channel := range c.Notify {
		all = append(all, inKey(fmt.Sprintf("notify[%d]", i), channel.validate()))
		if channel.Name != "" && slices.Contains(names, channel.Name) {
			all = append(all, fmt.Errorf("notify[%d]: the name %q is taken: choose another", i, channel.Name))
		}
		names = append(names, channel.Name)
	}
	for i, source := range c.Sources {
		all = append(all, inKey(fmt.Sprintf("sources[%d]", i), source.validate()))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Kinds)) {
		all = append(all, inKey("kinds."+name, c.Kinds[name].validate()))
	}
	if c.LogCap < home.MinLogCap {
		all = append(all, fmt.Errorf("log_cap is under the minimum of %d bytes", home.MinLogCap))
	}
	if c.Parallel < 0 {
		all = append(all, errors.New("parallel must be a count, or 0 for no limit"))
	}
	if c.Retention <= 0 {
		all = append(all, errors.New("retention must be above zero"))
	}
	return errors.Join(append(all, c.validateService(), inKey("fleet", c.Fleet.validate()), inKey("report", c.Report.validate()), inKey("wake", c.Wake.validate()))...)
}

func inKey(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}

func count(set ...bool) int {
	return len(slices.DeleteFunc(set, func(is bool) bool { return !is }))
}

func (c Channel) validate() error {
	switch {
	case count(c.URL != "", c.Webhook != "", c.Command != nil, c.Desktop) != 1:
		return errors.New("give exactly one of url, webhook, command and desktop")
	case c.When != "" && c.When != Always && c.When != Failure:
		return fmt.Errorf("when is %q: use always or failure", c.When)
	case c.Name != "":
		if err := task.ValidateName("name", c.Name); err != nil {
			return err
		}
	}
	return errors.Join(c.Command.validate(), validateWebhook(c.Webhook, c.Secret))
}

func (c Command) validate() error {
	if c != nil && (len(c) == 0 || strings.TrimSpace(c[0]) == "") {
		return errors.New("command is empty: name a program")
	}
	return nil
}

func validateWebhook(address, secret string) error {
	switch {
	case address == "" && secret == "":
		return nil
	case address == "":
		return errors.New("secret belongs to a webhook: add webhook, or drop secret")
	case secret == "":
		return errors.New("a webhook is signed: add secret, as whsec_ and 24 to 64 random bytes in base64")
	}
	return validateHTTP("webhook", address)
}

// validateHTTP keeps the address out of its error, since it may hold a secret.
func validateHTTP(key, address string) error {
	if !request.IsAddress(address) {
		return fmt.Errorf("%s is not an http:// or https:// address", key)
	}
	return nil
}

func (r Report) validate() error {
	switch {
	case count(r.Command != nil, r.Agent != "", r.API != API{}) > 1:
		return errors.New("give only one of command, agent and api")
	case r.Timeout <= 0:
		return errors.New("timeout must be above zero")
	case r.API == API{}:
		return r.Command.validate()
	case r.API.Provider != "anthropic" && r.API.Provider != "openai":
		return fmt.Errorf("api.provider is %.20q: use anthropic or openai", r.API.Provider)
	case r.API.Model == "":
		return errors.New("api needs a model, as in api: {provider: " + r.API.Provider + ", model: NAME}")
	case r.API.URL != "":
		return validateHTTP("api.url", r.API.URL)
	}
	return nil
}

func (w Wake) validate() error {
	switch {
	case w.Command != nil && w.Webhook != "":
		return errors.New("give only one of command and webhook")
	case w.Budget < 1:
		return errors.New("budget must be at least 1; to wake nobody, run with --no-wake")
	case w.Timeout <= 0 || w.Deadline <= 0:
		return errors.New("timeout and deadline must be above zero")
	}
	return errors.Join(w.Command.validate(), validateWebhook(w.Webhook, w.Secret))
}

func (s Source) validate() error {
	if _, err := path.Match(s.Sessions, ""); err != nil {
		return fmt.Errorf("sessions %q is not a glob", s.Sessions)
	}
	return validateHTTP("url", s.URL)
}
