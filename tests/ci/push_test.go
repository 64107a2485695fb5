//go:build outside

package ci

import (
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	gh "github.com/rouse/rouse/tests/githubmock"
	"github.com/rouse/rouse/tests/rig"
)

var neverEnds = plays(runs(run(1, "in_progress", "test=in_progress")))

func (u user) awaitLook() {
	u.T.Helper()
	rig.Eventually(u.T, "a look at GitHub", func() bool { looks, _ := u.github.Counts(); return looks > 0 })
}

func (u user) pushFromElsewhere() {
	u.T.Helper()
	u.Shell("cd $(mktemp -d '" + u.Work + "-XXXX') && git clone -q -b " + gh.Branch + " '" + u.github.Bare() + "' . && git commit -q --allow-empty -m bot && git push -q")
}

func (u user) show(id task.ID) task.Task {
	u.T.Helper()
	return rig.JSON[task.Task](u.Home, "show", string(id))
}

func (u user) isRefused(words string, args ...string) {
	u.T.Helper()
	result := u.Starter(args...)
	assert.Equal(u.T, 64, result.Code, result.Stderr)
	assert.Contains(u.T, result.Stderr, words)
}

func TestANewerPush(t *testing.T) {
	cases{
		"ends the wait, even between two looks": func(u user) {
			u.github.Play(neverEnds)
			old := u.push()
			u.Env = u.Env.With("ROUSE_CI_INTERVAL", "1h")
			id := u.ci()
			u.awaitLook()
			newer := u.push()
			done := u.Done(id)
			assert.Equal(u.T, envelope.Discard, done.Verdict.Class)
			assert.Equal(u.T, []string{"it is about commit " + old[:7] + ", and origin/fix/login is now at commit " + newer[:7]}, done.Verdict.Reasons)
			assert.Equal(u.T, "no result: "+done.Title+" [discard]", done.Headline())
			u.isRefused("run `starter ci`", "rerun", string(id))
			assert.Regexp(u.T, `on fix/login\n +`+string(id)+` +no result +stale `, u.Must("checks").Stdout)

			u.Env = u.Env.With("ROUSE_CI_INTERVAL", "10ms")
			u.Shell("git checkout -q -b other && git commit -q --allow-empty -m x && git push -q origin HEAD && echo edit >a")
			u.github.Play(plays(failure))
			id = u.Done(u.ci(gh.Branch)).ID
			checks := u.Must("checks").Stdout
			assert.Regexp(u.T, `on fix/login\n +`+string(id)+` +failed +current `, checks)
			assert.NotContains(u.T, checks, "stale", "the waits for one branch are one check")
		},
		"from another clone ends it too": func(u user) {
			u.github.Play(neverEnds)
			old := u.push()
			id := u.ci()
			u.pushFromElsewhere()
			assert.Equal(u.T, envelope.Discard, u.Done(id).Verdict.Class)
			assert.Equal(u.T, envelope.Discard, u.show(id).Verdict.Class)
			assert.Contains(u.T, u.Shell("git rev-parse origin/"+gh.Branch), old, "it must not fetch")
		},
		"discards a result, which nothing else does": func(u user) {
			done := u.ends(plays(failure), fails)
			commit := strings.TrimSpace(u.Shell("git rev-parse HEAD"))
			assert.True(u.T, done.Contract.Check && done.Contract.CI)
			assert.Equal(u.T, []envelope.Check{{
				Kind: envelope.Pushed, Code: envelope.CommitCI, Subject: "origin/fix/login@" + commit,
				What: "the CI of commit " + commit[:7] + ", the newest push to origin/fix/login",
			}}, done.Verdict.Checked)
			u.Shell("echo x >a && git add a && git commit -q -m fix && git push -q origin HEAD:other")
			assert.Equal(u.T, envelope.Applicable, u.show(done.ID).Verdict.Class)
			u.Shell("git worktree add -q --detach ../$(basename $PWD)-tree && cd ../$(basename $PWD)-tree && git push -q --force origin HEAD:" + gh.Branch)
			assert.Equal(u.T, envelope.Discard, u.show(done.ID).Verdict.Class)
		},
	}.run(t, "new")
}

func TestWhichPushIsAwaited(t *testing.T) {
	awaits := func(u user, want string, args ...string) string {
		u.T.Helper()
		u.github.Play(neverEnds)
		started := u.Must(append([]string{"ci", "--timeout", "1s"}, args...)...)
		assert.Contains(u.T, started.Stderr, want)
		assert.Equal(u.T, task.TimedOut, u.Done(task.ID(strings.TrimSpace(started.Stdout))).Outcome.Kind)
		return started.Stderr
	}
	cases{
		"one under another name, from a detached HEAD": func(u user) {
			u.push()
			u.Shell("git checkout -q --detach && git commit -q --allow-empty -m x && git push -q origin HEAD:refs/heads/other")
			awaits(u, "on origin/other")
			awaits(u, "on origin/fix/login", gh.Branch)
		},
		"one to a fork, whatever the upstream is": func(u user) {
			u.Shell("git push -q -u origin HEAD:main && git remote add fork git@" + gh.Host + ":me/app.git && git remote set-url --push fork '" + u.github.Bare() +
				"' && git commit -q --allow-empty -m x && git push -q fork HEAD")
			awaits(u, "on fork/fix/login, in me/app")
		},
		"the last one, with a word on what it leaves out": func(u user) {
			pushed := u.push()
			u.Shell("git commit -q --allow-empty -m unpushed")
			assert.Contains(u.T, awaits(u, "commit "+pushed[:7]), "which this result will not cover")
		},
	}.run(t, "new")
}

func TestRefusals(t *testing.T) {
	cases{"name the next step": func(u user) {
		u.isRefused("push it first", "ci")
		u.push()
		user{Home: u.With("PATH=" + rig.Bin)}.isRefused("install it", "ci")
		user{Home: u.With("ROUSE_CI_INTERVAL=soon")}.isRefused("such as 30s", "ci")
		require.NoError(u.T, os.Remove(u.github.Config+"/hosts.yml"))
		u.isRefused("gh auth login --hostname "+gh.Host, "ci")
		u.Shell("git remote set-url origin https://gitlab.localhost/me/app.git")
		user{Home: u.With("GH_ENTERPRISE_TOKEN=dummy")}.isRefused("glab ci status", "ci")
		u.Shell("git remote set-url origin /srv/app.git")
		u.isRefused("names no repository on GitHub", "ci")
	}}.run(t, gh.Versions...)
}

func TestAPlainRunWatch(t *testing.T) {
	watch := func(u user) task.Task { return u.Done(u.Run("--", "gh", "run", "watch", "--exit-status", "1")) }
	// gh has two seconds to say what the run is about, which a busy machine may not give it.
	watchAndAsk := func(u user) (done task.Task) {
		rig.Eventually(u.T, "gh to answer in time", func() bool { done = watch(u); return done.Checked()[0].Code == envelope.CommitCI })
		return done
	}
	cases{
		"is about the branch of its run": func(u user) {
			u.github.Play(plays(failure))
			commit := u.push()
			u.Shell("git checkout -q -b other && git commit -q --allow-empty -m x && git push -q origin HEAD")
			done := watchAndAsk(u)
			assert.Equal(u.T, task.Failed, done.Outcome.Kind)
			assert.Contains(u.T, done.Account(), "Checked: the CI of commit "+commit[:7]+", the newest push to origin/fix/login")
			u.Shell("git push -q origin HEAD:" + gh.Branch)
			assert.Equal(u.T, envelope.Advisory, u.show(done.ID).Verdict.Class)
		},
		"of the commit before is stale from the start": func(u user) {
			before := u.push()
			u.push()
			u.github.Play(plays(gh.Scene{Runs: failure.Runs, Head: before}))
			done := watchAndAsk(u)
			assert.Equal(u.T, envelope.Advisory, done.Verdict.Class)
			assert.Contains(u.T, done.Account(), "it is about commit "+before[:7])
		},
		"of a commit from another clone is in doubt until that is fetched": func(u user) {
			u.github.Play(plays(failure))
			u.push()
			u.pushFromElsewhere()
			var done task.Task
			rig.Eventually(u.T, "gh to answer in time", func() bool { done = watch(u); return done.Verdict.OnlyDoubt() })
			assert.Contains(u.T, done.Account(), "which this clone has not fetched")
			u.Shell("git fetch -q '" + u.github.Bare() + "' '+refs/heads/*:refs/remotes/origin/*' && git merge -q origin/" + gh.Branch)
			assert.Equal(u.T, envelope.Applicable, u.show(done.ID).Verdict.Class)
			u.push()
			assert.Equal(u.T, envelope.Advisory, u.show(done.ID).Verdict.Class)
		},
	}.run(t, gh.Versions...)
}

func TestPlainPRChecks(t *testing.T) {
	cases{"name the branch of the pull request, and go stale with it": func(u user) {
		u.github.Play(plays(failure))
		commit := u.push()
		u.Env = u.Env.With("GH_HOST", gh.Host)
		isAbout := func(done task.Task) bool { return done.Checked()[0].Subject == "origin/fix/login@"+commit }
		own := u.Done(u.Run("--", "gh", "pr", "checks"))
		require.True(u.T, isAbout(own), own.Account())

		u.Shell("git checkout -q -b other && git commit -q --allow-empty -m x && git push -q origin HEAD")
		var named task.Task
		rig.Eventually(u.T, "gh to answer in time", func() bool { named = u.Done(u.Run("--", "gh", "pr", "checks", "7")); return isAbout(named) })
		for _, done := range []task.Task{own, named} {
			assert.Contains(u.T, done.Tail, "1 failing")
			assert.Equal(u.T, envelope.Applicable, u.show(done.ID).Verdict.Class)
		}
		u.Shell("git push -q origin HEAD:" + gh.Branch)
		for _, done := range []task.Task{own, named} {
			assert.Equal(u.T, envelope.Advisory, u.show(done.ID).Verdict.Class)
		}
	}}.run(t, gh.Versions...)
}

func TestThroughMCP(t *testing.T) {
	cases{"ci takes the place of argv": func(u user) {
		u.github.Play(plays(failure))
		commit := u.push()
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(u.T.Context(), &sdk.CommandTransport{Command: u.Command("mcp")}, nil)
		require.NoError(u.T, err)
		defer session.Close()
		call := func(tool string, args map[string]any) string {
			result, err := session.CallTool(u.T.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
			require.NoError(u.T, err)
			return result.Content[0].(*sdk.TextContent).Text
		}
		assert.Contains(u.T, call("run", map[string]any{"ci": true, "dir": u.Work, "argv": []string{"true"}}), "drop argv")
		assert.Contains(u.T, call("run", map[string]any{"ci": true, "dir": u.Work, "id": "first"}), "the CI of commit "+commit[:7])
		u.Done("first")
		assert.Contains(u.T, call("show", map[string]any{"id": "first"}), loginFails)

		u.Done(u.ci())
		assert.Equal(u.T, envelope.Discard, u.show("first").Verdict.Class, "a second wait for the commit overtakes the first")
	}}.run(t, "new")
}
