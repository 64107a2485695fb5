// Package config reads the user's config file, and a repository's kinds.
package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// Config is the user's config file, with defaults filled in.
type Config struct {
	// Path is the file that it came from.
	Path    string          `json:"-"`
	Notify  []Channel       `json:"notify"`
	Report  Report          `json:"report"`
	Wake    Wake            `json:"wake"`
	Kinds   map[string]Kind `json:"kinds"`
	Sources []Source        `json:"sources"`
	Fleet   Fleet           `json:"fleet"`
	// Store is the PostgreSQL database in which replicas keep the tasks of Fleet.Queues.
	Store  string     `json:"store"`
	API    NetworkAPI `json:"api"`
	App    App        `json:"app"`
	Limits Limits     `json:"limits"`
	// Follow makes a task of each job that Claude Code itself puts in the background. The hooks read it.
	Follow bool `json:"follow"`
	// Parallel is the most jobs that run at once; the rest are queued. Default: no limit.
	Parallel int `json:"parallel"`
	// LogCap is the most that one job's log holds.
	LogCap Size `json:"log_cap"`
	// Retention is how long a task is kept once it is done and read.
	Retention task.Duration `json:"retention"`

	// refreshedBuiltIns says for which of the built-in kinds the user has turned refresh on.
	refreshedBuiltIns map[string]bool
}

// Command is a program with its arguments. In the file it is a list, or one shell line.
type Command []string

// Size is a number of bytes, written like 10MB or 1GiB.
type Size int64

// When says which results a channel hears of.
type When string

// The values of a channel's `when`.
const (
	Always  When = "always"
	Failure When = "failure"
)

// Channel is one way to reach the human. Exactly one of its first four fields is set.
type Channel struct {
	URL     string  `json:"url"`
	Webhook string  `json:"webhook"`
	Command Command `json:"command"`
	Desktop bool    `json:"desktop"`

	Secret  string        `json:"secret"`
	Name    string        `json:"name"`
	When    When          `json:"when"`
	Timeout task.Duration `json:"timeout"`
	// Implied marks the desktop channel that stands in when the file names none.
	Implied bool `json:"-"`
}

// Report says who writes reports. With none of the first three, the calling agent's CLI does.
type Report struct {
	Command Command `json:"command"`
	Agent   string  `json:"agent"`
	// Model is the model of an agent's CLI. Default: its own.
	Model   string        `json:"model"`
	API     API           `json:"api"`
	Timeout task.Duration `json:"timeout"`
}

// API is a model's HTTP API.
type API struct {
	// Provider is anthropic or openai, which covers every compatible server.
	Provider string `json:"provider"`
	URL      string `json:"url"`
	Model    string `json:"model"`
	// KeyEnv names the variable, in the caller's environment, that holds the key.
	KeyEnv string `json:"key_env"`
}

// Wake says how agents with no built-in route are woken, and how often any may be.
type Wake struct {
	Command Command `json:"command"`
	Webhook string  `json:"webhook"`
	Secret  string  `json:"secret"`
	// Budget is the number of wakes per session per hour.
	Budget int `json:"budget"`
	// Timeout is how long one send may take.
	Timeout task.Duration `json:"timeout"`
	// Deadline is how long a sent wake may go unacknowledged before the human is told.
	Deadline task.Duration `json:"deadline"`
}

// Source is an application that keeps the keys of its own sessions.
type Source struct {
	// Sessions is a glob of the sessions that it owns. Default: all.
	Sessions string `json:"sessions"`
	// URL answers GET with a JSON object of keys. {session} stands for the session.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

const (
	day = 24 * time.Hour

	defaultChannelTimeout = task.Duration(30 * time.Second)
	minURLSecret          = 16
)

func defaults(path string) Config {
	return Config{
		Path:      path,
		Report:    Report{Timeout: task.Duration(time.Minute)},
		Wake:      Wake{Budget: 60, Timeout: task.Duration(30 * time.Second), Deadline: task.Duration(5 * time.Minute)},
		Limits:    Limits{JobsPerOwner: 10, OpenPerOwner: 1000, InboxAge: task.Duration(90 * day)},
		Follow:    true,
		LogCap:    home.DefaultLogCap,
		Retention: task.Duration(30 * day),
	}
}

// nameChannels gives each channel without a name that of its type.
func (c *Config) nameChannels() {
	for i := range c.Notify {
		channel := &c.Notify[i]
		channel.When = cmp.Or(channel.When, Always)
		channel.Timeout = cmp.Or(channel.Timeout, defaultChannelTimeout)
		for n := 1; channel.Name == ""; n++ {
			name := channel.Type()
			if n > 1 {
				name = fmt.Sprintf("%s-%d", name, n)
			}
			if _, taken := c.Channel(name); !taken {
				channel.Name = name
			}
		}
	}
}

// Type is the channel's service, in a word that holds no secret.
func (c Channel) Type() string {
	switch {
	case c.Desktop:
		return "desktop"
	case c.Command != nil:
		return "command"
	case c.Webhook != "":
		return "webhook"
	}
	if parsed, err := url.Parse(c.URL); err == nil && parsed.Scheme != "" {
		return parsed.Scheme
	}
	return "url"
}

// Channel returns the channel with this name.
func (c Config) Channel(name string) (Channel, bool) {
	i := slices.IndexFunc(c.Notify, func(channel Channel) bool { return channel.Name == name })
	if i < 0 {
		return Channel{}, false
	}
	return c.Notify[i], true
}

// Secrets lists the values of the file that must appear in no output.
func (c Config) Secrets() []string {
	secrets := append(c.serviceSecrets(), c.Wake.Webhook, c.Wake.Secret)
	for _, channel := range c.Notify {
		secrets = append(secrets, channel.URL, channel.Webhook, channel.Secret)
		// A topic or a token may be printed alone. Shorter parts would mask ordinary words.
		_, address, _ := strings.Cut(channel.URL+channel.Webhook, "://")
		for part := range strings.FieldsFuncSeq(address, func(r rune) bool { return strings.ContainsRune("/:@?&=", r) }) {
			if len(part) >= minURLSecret && !strings.Contains(part, ".") {
				secrets = append(secrets, part)
			}
		}
	}
	for _, source := range c.Sources {
		for name, value := range source.Headers {
			secrets = append(secrets, secret.InArgv([]string{name + ": " + value})...)
			secrets = append(secrets, secret.InEnv([]string{strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "=" + value})...)
		}
		secrets = append(secrets, secret.InArgv([]string{source.URL})...)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}
