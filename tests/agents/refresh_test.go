//go:build outside

package agents

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

// checkScript writes a check that prints what a.c holds, and fails if that is "broken". It takes a second.
func (w world) checkScript() string {
	w.inRepository()
	return w.user.Write(w.user.Path("check"), "#!/bin/sh\ncode=$(cat a.c); sleep 1; echo \"saw $code$COLOUR\"; [ \"$code\" != broken ]\n")
}

// player is a model that runs one shell line after the other, and ends its turn when there are none left.
type player struct {
	mu    sync.Mutex
	lines []string
	// hear is given all that the model is told, before it acts.
	hear func(news string)
}

func (p *player) reply(r agentrig.Request) agentrig.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(r.Tools) <= 1 {
		return agentrig.Reply{Text: agentrig.Answer}
	}
	if p.hear != nil {
		p.hear(r.News)
	}
	if len(p.lines) == 0 {
		return agentrig.Reply{Text: agentrig.Answer}
	}
	line := p.lines[0]
	p.lines = p.lines[1:]
	return agentrig.Reply{Shell: line}
}

// play has the agent run the lines in one turn, and waits until no run or wake can follow.
func (w world) play(p *player, window *agentrig.Window, lines ...string) []task.Task {
	w.t.Helper()
	p.mu.Lock()
	p.lines = lines
	p.mu.Unlock()
	window.Prompt("work on it")
	var tasks []task.Task
	agentrig.Until(w.t, "all is done", func() bool {
		p.mu.Lock()
		left := len(p.lines)
		p.mu.Unlock()
		tasks = w.tasks()
		return left == 0 && len(tasks) > 0 && !w.state(job{Task: tasks[0]}).Busy &&
			!slices.ContainsFunc(tasks, func(t task.Task) bool { return home.Home(w.user.State).Task(t.ID).Has(home.CallerFile) }) && len(w.tasks()) == len(tasks)
	})
	return tasks
}

func TestNoStalePassReachesAnAgent(t *testing.T) {
	t.Parallel()
	for _, agent := range []agents.Name{agents.Claude, agents.Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			w := setUp(t, agent)
			start := "starter run --refresh -- " + w.checkScript()
			var heard []task.Task
			p := &player{hear: func(news string) {
				for _, run := range w.tasks() {
					if strings.Contains(news, "Task "+string(run.ID)+" ") {
						heard = append(heard, run)
						assert.Equal(t, "saw "+w.user.Read("a.c"), run.Tail, news)
					}
				}
			}}
			w.Model.Script(p.reply)
			// In this mode only a background hook can wake Claude Code, so that must stay for a run that is still to come.
			window := w.Start(map[agents.Name][]string{agents.Claude: {"--dangerously-skip-permissions"}}[agent]...)

			random := rand.New(rand.NewPCG(23, 2))
			const rounds = 5
			for round := range rounds {
				lines := []string{start}
				for step := range random.IntN(5) {
					lines = append(lines, []string{"sleep 2", fmt.Sprintf("printf %d.%d > a.c", round, step)}[random.IntN(2)])
				}
				tasks := w.play(p, window, lines...)
				t.Logf("%d tasks after %q", len(tasks), lines[1:])
				assert.Equal(t, "saw "+w.user.Read("a.c"), tasks[0].Tail)
				require.Len(t, heard, round+1, "each round is heard of once")
			}

			t.Log("a pass that the agent has is broken in the same turn")
			tasks := w.play(p, window, start+" && starter wait last", "printf broken > a.c")
			require.Len(t, heard, rounds+1)
			assert.Equal(t, tasks[0].ID, heard[rounds].ID)
			assert.True(t, tasks[0].Failed())
		})
	}
}

func TestThePersonSeesAStalePass(t *testing.T) {
	t.Parallel()
	for _, agent := range []agents.Name{agents.Claude, agents.Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			w := setUp(t, agent)
			script, p := w.checkScript(), &player{}
			w.Model.Script(p.reply)
			window := w.Start()
			w.play(p, window, "starter run --wait --kind check --title tests -- "+script, "printf two > a.c")
			window.Await("the last pass of `tests` is stale (a.c changed)")
			assert.Len(t, w.turns(), 3)

			w.play(p, window, "printf three > a.c; printf new > b.c", script+" | tail -1")
			w.play(p, window, "true")
			assert.NotContains(t, window.Screen(), "and more")
			for _, turn := range w.turns() {
				assert.NotContains(t, turn.Body, "the last pass of")
			}
		})
	}
}

func TestClaudesOwnCheckIsRunAgain(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Claude)
	script := w.checkScript()
	w.user.Configure(fmt.Sprintf("kinds:\n  mine: {match: [%q], refresh: true}", script))
	// The variable is set by the agent's shell alone, so its hooks do not have it.
	w.Env = w.Env.With("CLAUDE_ENV_FILE", w.user.Write(w.user.Path("env.sh"), "export COLOUR=' in blue'\n"))
	w.Model.Script(func(r agentrig.Request) agentrig.Reply {
		if len(r.Tools) > 0 && outputFile.MatchString(r.News) {
			return agentrig.Reply{Shell: "printf broken > a.c"}
		}
		reply := agentrig.Obey(r)
		reply.Args = args{"run_in_background": true}
		return reply
	})
	w.Start().Prompt(agentrig.Order(script))
	assert.Contains(t, w.Model.Await("<output-file>").News, "Rouse runs it again")
	w.Model.Await("failed (exit 1). Verdict: applicable")
	tasks := w.tasks()
	require.Len(t, tasks, 2)
	assert.Equal(t, "saw one in blue", tasks[1].Tail)
	assert.Equal(t, "saw broken in blue", tasks[0].Tail)
}
