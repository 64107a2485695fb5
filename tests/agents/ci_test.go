//go:build outside

package agents

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
	"github.com/rouse/rouse/tests/githubmock"
)

const (
	pushAndWait = "git commit -q --allow-empty -m change && git push -q origin HEAD && starter ci"
	ciIsGreen   = "CI is green."
)

// fixesCI is a model that reads the result that a wake names, and pushes a fix once it has seen the failing test's name.
func fixesCI(r agentrig.Request) agentrig.Reply {
	switch {
	case len(r.Tools) > 0 && strings.Contains(r.News, "TestLogin"):
		return agentrig.Reply{Shell: pushAndWait}
	case strings.Contains(r.News, "1 passed"):
		return agentrig.Reply{Text: ciIsGreen}
	}
	return readsResults(r)
}

func TestAnAgentPushesAndFixesCI(t *testing.T) {
	t.Parallel()
	for agent, version := range map[agents.Name]string{agents.Claude: "new", agents.Codex: "old"} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			w := setUp(t, agent)
			w.Env = w.Env.With("ROUSE_CI_INTERVAL", "200ms")
			github := githubmock.New(w.user, version, w.Bin)
			var results sync.Map
			github.Play(githubmock.Script{Scene: func(commit string, _ int) githubmock.Scene {
				run, _ := results.Load(commit)
				if run == nil {
					run = githubmock.Run{ID: 1, Name: "CI", State: "in_progress"}
				}
				return githubmock.Scene{Runs: []githubmock.Run{run.(githubmock.Run)}}
			}})
			waiting := func(count int) task.Task {
				agentrig.Until(t, "the agent waits for CI", func() bool { return len(w.tasks()) == count })
				newest := w.tasks()[0]
				w.idle(job{Task: newest})
				return newest
			}
			w.Model.Script(fixesCI)
			window := w.Start()

			t.Log("a wait that a second push overtakes is never heard of")
			window.Prompt(agentrig.Order(pushAndWait))
			overtaken := waiting(1)
			window.Prompt(agentrig.Order(pushAndWait + " --title again"))
			red := waiting(2)
			assert.Equal(t, envelope.Discard, w.user.Done(overtaken.ID).Verdict.Class)

			results.Store(red.Contract.Push.Commit(), githubmock.Failing(2, "TestLogin"))
			wake := w.Model.Await("show " + string(red.ID))
			assert.Contains(t, wake.News, "the CI of "+red.Contract.Push.Short())
			assert.Contains(t, w.Model.Await("task "+string(red.ID)+" · ").News, "test: TestLogin: auth_test.go:14")
			green := waiting(3)
			afterFix := len(w.turns())

			results.Store(green.Contract.Push.Commit(), githubmock.Passing(3))
			window.Await(ciIsGreen)
			w.idle(job{Task: green})
			window.Prompt("what is new")
			w.idle(job{Task: green})

			require.Greater(t, len(w.turns()), afterFix)
			for i, turn := range w.turns() {
				assert.NotContains(t, turn.News, "Task "+string(overtaken.ID))
				assert.False(t, i >= afterFix && strings.Contains(turn.News, string(red.ID)), turn.News)
			}
			assert.Contains(t, w.Run("starter", "show", string(red.ID)), "[discard]")
		})
	}
}

func TestClaudesOwnWaitForCIGoesStale(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	githubmock.New(w.user, "new", w.Bin)
	const push = "git commit -q --allow-empty -m change && git push -q origin HEAD && git rev-parse HEAD"
	commit := w.user.Shell(push)
	w.Model.Script(usesOwnJobs(args{"run_in_background": true}))
	window := w.Start()
	for before, want := range []string{"commit " + commit[:7], "its branch is now at another commit"} {
		latch := w.user.Latch()
		w.user.Write(w.Bin+"/glab", "#!/bin/sh\n"+latch.Wait()+"\nexit 1\n")
		window.Prompt(agentrig.Order("glab ci status --live" + strings.Repeat(" --compact", before)))
		j := w.followed(latch, before)
		if before > 0 {
			w.user.Shell(push)
		}
		latch.Open()
		assert.Contains(t, w.notificationOf(j).News, want)
		w.idle(j)
	}
}
