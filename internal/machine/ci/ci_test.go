package ci

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// newClone has pushed main, and then feature, which is checked out. The scripts stand in for programs.
func newClone(t *testing.T, scripts map[string]string) (c Clone, shell func(string) string) {
	t.Helper()
	bin := t.TempDir()
	c = Clone{Dir: t.TempDir(), Env: program.Env{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + bin, "GIT_CONFIG_NOSYSTEM=1"}}
	shell = func(line string) string {
		out, err := c.run(t.Context(), "sh", "-ec", line)
		require.NoError(t, err)
		return out
	}
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(bin+"/"+name, []byte("#!/bin/sh\n"+script), 0o700))
	}
	shell(`git init -q --bare ~/app.git; git init -q -b main; git config user.name test; git config user.email test@example.com; git remote add origin ~/app.git
		git commit -q --allow-empty -m 1; git push -q origin main; git checkout -q -b feature; git commit -q --allow-empty -m 2; git push -q origin feature`)
	return c, shell
}

func TestTheRepositoryOfARemote(t *testing.T) {
	c, shell := newClone(t, map[string]string{"ssh": `echo user git; [ "$2" = work ] && echo hostname ssh.github.com || echo "hostname $2"`})
	c.Env = c.Env.With("GH_REPO", "named/app")
	for address, want := range map[string]string{
		"https://github.com/me/app":                  "github.com me/app",
		"https://me:token@GitHub.com/me/app.js.git/": "github.com me/app.js",
		"git@github.com:me/app.git":                  "github.com me/app",
		"git@github.com:42/app.git":                  "github.com 42/app",
		"work:me/app":                                "github.com me/app",
		"ssh://git@git.example.com:2222/me/app.git":  "git.example.com me/app",
		"/srv/git/app.git":                           "github.com named/app",
		"file:///srv/app.git":                        "github.com named/app",
	} {
		shell("git remote set-url origin " + address)
		host, repo, err := c.repositoryOf(t.Context(), "origin")
		require.NoError(t, err, address)
		assert.Equal(t, want, host+" "+repo, address)
	}
}

func TestWhatAPlainCommandIsTakenToBeAbout(t *testing.T) {
	c, shell := newClone(t, map[string]string{"gh": `[ "$*" = "pr view 12 --json=headRefName,headRefOid --repo=me/app" ] && echo '{"headRefName":"main"}'`})
	for line, branch := range map[string]string{
		"gh pr checks --watch -i 5":             "origin/feature",
		"gh pr checks -R me/app 12 -i 5":        "origin/main",
		"gh run watch 7":                        "origin/feature",
		"gh run watch $(gh run list) | tail":    "origin/feature",
		"glab ci status --live -b main":         "origin/main",
		"sleep 5; glab ci status --branch=main": "origin/main",
	} {
		spec := task.Spec{Argv: []string{line}, Shell: true, Dir: c.Dir}
		baseline, err := Baseline(t.Context(), spec, c.Env)
		require.NoError(t, err, line)
		assert.Equal(t, []envelope.Check{{Code: envelope.NewestPush, Subject: branch + "@" + shell("git rev-parse "+branch)}}, baseline.Covers, line)

		now, err := Reread(t.Context(), spec, c.Env, baseline, &task.Outcome{ExitCode: new(exitPushedAgain)})
		require.NoError(t, err)
		assert.Equal(t, baseline.Digest, now.Digest, "another program's exit code says nothing of a push")
	}
	shell("git checkout -q -b unpushed; git commit -q --allow-empty -m 3")
	_, err := Baseline(t.Context(), task.Spec{Argv: []string{"gh", "pr", "checks"}, Dir: c.Dir}, c.Env)
	assert.ErrorIs(t, err, task.ErrAbsent)
}

func TestAReportOfVeryManyFailuresFitsInATail(t *testing.T) {
	result := t.TempDir() + "/result"
	w := wait{clone: Clone{Env: program.Env{"ROUSE_RESULT=" + result}}, push: "origin/main@4f2a"}
	var all checks
	var failures []failure
	for i := range 300 {
		f := failure{name: strings.Repeat("long name ", 9), url: "http://example.com/job"}
		f.Line, f.Tail = strings.Repeat("x", i)+strings.Repeat(" why", 50), strings.Repeat("error: output\n", 200)
		all, failures = append(all, check{name: f.name, state: failed}), append(failures, f)
	}
	for _, count := range []int{1, 3, 20, maxExplained} {
		report := w.report(all, failures[:count], []string{"a conflict"})
		assert.LessOrEqual(t, len(report), reportBytes, count)
		assert.Less(t, strings.Count(report, "\n"), reportLines, count)
		assert.Contains(t, report, "300 failed")
	}
	whole, err := os.ReadFile(result)
	require.NoError(t, err)
	assert.True(t, task.FitsInResult(string(whole)))
	assert.Equal(t, maxExplained, strings.Count(string(whole), strings.Repeat(" why", 40)))
}

func FuzzFindCause(f *testing.F) {
	const stamp = "2026-02-18T03:59:41.2336042Z "
	f.Add("\ufeff" + stamp + "##[group]Run make\r\n" + stamp + "##[endgroup]\r\n" + stamp + "error: no\r\n" + stamp + "##[error]exit 1")
	f.Add(stamp + strings.Repeat("x", 70<<10) + "\n" + stamp + "Post job cleanup.")
	f.Add("")
	f.Fuzz(func(t *testing.T, log string) {
		found, err := findCause(strings.NewReader(log), jobStep{}, secret.NewMasker(nil))
		require.NoError(t, err)
		require.LessOrEqual(t, len(found.Tail), terminal.MaxBytes)
	})
}
