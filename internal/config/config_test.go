package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/yamlfile"
	"github.com/rouse/rouse/task"
)

const sample = `notify:
  - url: ntfy://ntfy.example/topic
    name: phone
    when: failure
  - command: [./notify, "--loud"]
  - command: cat >> notices
wake:
  budget: 10
kinds:
  v1.summary:
    only_if: [test -e draft]
    max_age: 10m
log_cap: 10MB
`

func parse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse("/etc/rouse/config.yaml", []byte(text))
	require.NoError(t, err)
	return c
}

func TestParse(t *testing.T) {
	c := parse(t, sample)
	require.Equal(t, []Channel{
		{URL: "ntfy://ntfy.example/topic", Name: "phone", When: Failure, Timeout: defaultChannelTimeout},
		{Command: Command{"/etc/rouse/notify", "--loud"}, Name: "command", When: Always, Timeout: defaultChannelTimeout},
		{Command: Command{"/bin/sh", "-c", "cat >> notices"}, Name: "command-2", When: Always, Timeout: defaultChannelTimeout},
	}, c.Notify)
	require.Equal(t, 10, c.Wake.Budget)
	require.Equal(t, 5*time.Minute, c.Wake.Deadline.Std(), "a default stands beside a key that is set")
	require.Equal(t, task.Contract{OnlyIf: []string{"test -e draft"}, MaxAge: task.Duration(10 * time.Minute)}, c.Kinds["v1.summary"].Contract)
	require.EqualValues(t, 10_000_000, c.LogCap)
}

func TestDesktopIsTheDefaultChannel(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "notify:\n", "wake: {budget: 1}"} {
		require.True(t, parse(t, text).Notify[0].Desktop, text)
	}
	require.Empty(t, parse(t, "notify: []").Notify)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":         strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":          "\uFEFF" + sample,
		"blank lines":  "\n\n" + strings.ReplaceAll(sample, "\n", "  \n\n"),
		"letter case":  strings.NewReplacer("notify:", "Notify:", "url:", "URL:", "failure", "Failure", "budget", "BUDGET").Replace(sample),
		"dashes":       strings.NewReplacer("only_if", "only-if", "log_cap", "log-cap").Replace(sample),
		"no list":      strings.Replace(sample, "[test -e draft]", "test -e draft", 1),
		"quoted count": strings.Replace(sample, "budget: 10", `budget: "10"`, 1),
		"a marker":     "---\n" + sample,
	} {
		require.Equal(t, parse(t, sample), parse(t, text), name)
	}
}

func TestShortForms(t *testing.T) {
	long := parse(t, "{notify: [{url: 'ntfy://box/topic'}], report: {agent: claude}}")
	require.Equal(t, long, parse(t, "{notify: ['ntfy://box/topic'], report: claude}"))
	require.Equal(t, long, parse(t, "{notify: 'ntfy://box/topic', report: claude}"))
}

func noFault(Config) error { return nil }

func TestAFileSavedAsYmlIsNotPassedOver(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(sample), 0o600))
	_, err := NewStore(dir, noFault).Load(filepath.Join(dir, "config.yaml"))
	require.ErrorContains(t, err, "config.yml is not read: rename it")
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"notfy: []":                                              "unknown key: notfy",
		"notify: [{url: 'x://y', wen: no}]":                      "notify[0].wen",
		"notify: [{name: phone}]":                                "exactly one of",
		"notify: [{command: []}]":                                "command is empty",
		"notify: [{command: a, when: soon}]":                     "use always or failure",
		"notify: [{command: a, name: inbox}]":                    "is taken",
		"notify: [{webhook: 'https://example.com/made-up-key'}]": "add secret",
		"wake: {budget: 0}":                                      "at least 1",
		"wake: {budget: 1.5}":                                    "wake.budget",
		"report: {timeout: 30}":                                  "not a duration",
		"report: {agent: a, command: b}":                         "only one of",
		"report: {api: anthropic}":                               "needs a model",
		"kinds:\n  a:\n    only_if: ! test -e x":                 "my.yaml:3: a value starts with !",
		"log_cap: lots":                                          "not a size",
		"log_cap: 10":                                            "under the minimum",
		"wake:\n\tbudget: 1":                                     "line 2",
		"wake: {}\nwake: {}":                                     "already defined",
		"parallel: 1\n---\nnotify: []":                           "more than one document",
		"- command: a":                                           "not valid YAML",
	} {
		_, err := Parse("my.yaml", []byte(text))
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, "my.yaml")
		require.NotContains(t, err.Error(), "made-up-key")
	}
}

func TestSecretsOfChannels(t *testing.T) {
	c := parse(t, `notify: [{url: "ntfy://notifications.example.com/kq7Zp2mXv9Lr4Tn8"}, {url: "ntfy://ntfy.example/builds"}]`)
	require.ElementsMatch(t, []string{c.Notify[0].URL, c.Notify[1].URL, "kq7Zp2mXv9Lr4Tn8"}, c.Secrets())
}

func TestSecretsOfSources(t *testing.T) {
	c := parse(t, `sources: [{url: "https://app.example/s?token=Ty6Bc3Lw9Dh1Mk5S", headers: {Authorization: Bearer kq7Zp2mXv9Lr4Tn8, X-Api-Key: Jf5Gs1Vx8Qm2Ra7N, Accept: application/json}}]`)
	require.Subset(t, c.Secrets(), []string{"Ty6Bc3Lw9Dh1Mk5S", "kq7Zp2mXv9Lr4Tn8", "Jf5Gs1Vx8Qm2Ra7N"})
	require.NotContains(t, c.Secrets(), "application/json")
}

func TestStoreKeepsTheLastGoodCopy(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "config.yaml")
	save := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	store := NewStore(filepath.Join(dir, "copies"), noFault)
	save("parallel: 3")
	require.Equal(t, 3, store.LastGood(path).Parallel)
	save("parallel: 4")
	require.Equal(t, 4, store.LastGood(path).Parallel, "an edit of the same size in the same instant")

	for _, broken := range []string{"parallel: [", "", strings.Repeat("#", yamlfile.MaxConfigBytes+1)} {
		save(broken)
		require.Equal(t, 4, store.LastGood(path).Parallel)
		require.Equal(t, 4, NewStore(filepath.Join(dir, "copies"), noFault).LastGood(path).Parallel, "after a restart")
	}
	_, err := store.Load(path)
	require.ErrorContains(t, err, "over the limit")
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("a: &a [*a]\nkinds: {1: {watch: 2}, ~: ~}\nnotify: [~, 3, [4]]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse("my.yaml", []byte(text))
		if err != nil {
			require.ErrorContains(t, err, "my.yaml")
			return
		}
		for _, channel := range c.Notify {
			require.NoError(t, channel.validate())
			require.NotEmpty(t, channel.Name)
		}
	})
}
