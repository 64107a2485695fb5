//go:build outside

package agentrig_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/agents/setup"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/tests/agentrig"
)

// starter is the stand-in from testdata, at a path that needs quoting.
var starter string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "it's a bin")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	starter = filepath.Join(dir, "starter")
	if said, err := exec.Command("go", "build", "-o", starter, "./testdata/starter").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, said))
	}
	m.Run()
}

// world is a rig that setup has been run in.
type world struct {
	*agentrig.Rig
	t testing.TB
}

func setUp(tb testing.TB, agent agents.Name) world {
	tb.Helper()
	w := world{agentrig.New(tb, agent), tb}
	require.NoError(tb, os.Symlink(starter, filepath.Join(w.Bin, "starter")))
	plan, err := setup.NewPlan(w.options())
	require.NoError(tb, err)
	require.Empty(tb, plan.Refused)
	require.NoError(tb, plan.Apply())
	return w
}

func (w world) options() setup.Options {
	return setup.Options{Env: w.Env, Starter: starter, Agents: []agents.Name{w.Agent}}
}

// call is what `starter run` saw, or the MCP server's run tool.
type call struct {
	Caller agents.Caller
	Env    program.Env
}

type seen struct {
	Event  agents.Event
	Caller agents.Caller
}

func records[T any](w world, name string) []T {
	data, _ := os.ReadFile(filepath.Join(w.Home, name))
	var all []T
	for line := range bytes.Lines(data) {
		var one T
		if json.Unmarshal(line, &one) == nil {
			all = append(all, one)
		}
	}
	return all
}

// dispatch has the agent run `starter run` and waits until it is idle again.
func (w world) dispatch(window *agentrig.Window) call {
	w.t.Helper()
	window.Prompt(agentrig.Order("starter run"))
	c := w.call(0)
	w.event("the turn ends", func(e agents.Event) bool { return e.Kind == agents.TurnEnd })
	return c
}

// turns counts the turns that have ended.
func (w world) turns() int {
	return len(slices.DeleteFunc(records[seen](w, "events"), func(s seen) bool { return s.Event.Kind != agents.TurnEnd }))
}

func (w world) call(n int) call {
	w.t.Helper()
	agentrig.Until(w.t, "starter is called", func() bool { return len(records[call](w, "calls")) > n })
	return records[call](w, "calls")[n]
}

func (w world) saw(match func(agents.Event) bool) (seen, bool) {
	events := records[seen](w, "events")
	at := slices.IndexFunc(events, func(s seen) bool { return match(s.Event) })
	if at < 0 {
		return seen{}, false
	}
	return events[at], true
}

func (w world) event(what string, match func(agents.Event) bool) (s seen) {
	w.t.Helper()
	agentrig.Until(w.t, "a hook says that "+what, func() (ok bool) {
		s, ok = w.saw(match)
		return ok
	})
	return s
}

func (w world) is(c call, status agents.Status) func() bool {
	return func() bool { return c.Caller.Status(w.ctx(), c.Env) == status }
}

func (w world) ctx() context.Context {
	ctx, cancel := context.WithTimeout(w.t.Context(), agentrig.Patience)
	w.t.Cleanup(cancel)
	return ctx
}
