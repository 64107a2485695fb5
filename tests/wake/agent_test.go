// Package wake tests wakes, hooks and reports through the built binaries, with the test as the agent.
package wake

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// agent is one session, with a config and a working directory of its own.
type agent struct {
	*rig.Home
	session task.SessionID
}

// newAgent returns an agent whose wake.command only records the wake.
func newAgent(tb testing.TB, shared *rig.Home) agent {
	tb.Helper()
	h := shared.For(tb)
	name := filepath.Base(h.Work)
	h.Config = h.Path(name + ".yaml")
	a := agent{Home: h.With("ROUSE_CONFIG="+h.Config, "ROUSE_SESSION="+name), session: task.SessionID(name)}
	a.onWake("")
	return a
}

// share runs the cases side by side on one worker.
func share(t *testing.T, cases map[string]func(agent)) {
	t.Helper()
	t.Parallel()
	h := rig.New(t)
	h.Must("daemon", "start")
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newAgent(t, h))
		})
	}
}

// onWake sets the shell line that follows the recording of each wake, and further keys of `wake`.
func (a agent) onWake(line string, settings ...string) {
	a.T.Helper()
	settings = append(settings, "command: "+rig.Sh(a.Record(a.box())+"\n"+line))
	a.Configure("wake:\n  " + strings.Join(settings, "\n  "))
}

const acknowledge = "echo acknowledged"

func (a agent) box() string { return string(a.session) + "-wakes" }

func (a agent) wakes() []agents.Wake { return rig.Recorded[agents.Wake](a.Home, a.box()) }

// wake waits for the nth wake, counted from 1.
func (a agent) wake(n int) agents.Wake {
	a.T.Helper()
	rig.Eventually(a.T, "a wake", func() bool { return len(a.wakes()) >= n })
	return a.wakes()[n-1]
}

// woken lists the tasks of every wake so far.
func (a agent) woken() []task.ID {
	var ids []task.ID
	for _, wake := range a.wakes() {
		ids = append(ids, idsOf(wake.Tasks)...)
	}
	return ids
}

func idsOf(tasks []task.Task) []task.ID {
	var ids []task.ID
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

// person is the user at a terminal, outside any session.
func (a agent) person() *rig.Home { return a.With("ROUSE_SESSION=") }

func (a agent) inbox() []task.ID {
	return idsOf(rig.JSON[[]task.Task](a.Home, "inbox", "--session", string(a.session)))
}

func (a agent) shell(line string, flags ...string) task.ID {
	a.T.Helper()
	return a.Run(append(flags, "--shell", "--", line)...)
}

// held starts a job that runs until the latch opens.
func (a agent) held(flags ...string) (task.ID, rig.Latch) {
	a.T.Helper()
	latch := a.Latch()
	return a.shell(latch.Wait()+"; echo the answer is 42", flags...), latch
}

func (a agent) reaches(id task.ID, state task.WakeState) task.Task {
	a.T.Helper()
	return a.Await(id, "a wake that is "+string(state), func(t task.Task) bool { return t.Wake != nil && t.Wake.State == state })
}

func (a agent) kinds(id task.ID) []task.NoticeKind {
	var kinds []task.NoticeKind
	for _, notice := range a.Notices(id) {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

// event is a hook's input, with further fields as name, value, name, value.
func (a agent) event(name string, fields ...string) string {
	event := map[string]string{"hook_event_name": name, "session_id": string(a.session), "cwd": a.Work}
	for pair := range slices.Chunk(fields, 2) {
		event[pair[0]] = pair[1]
	}
	text, err := json.Marshal(event)
	require.NoError(a.T, err)
	return string(text)
}

func (a agent) feed(input string, args ...string) rig.Result {
	a.T.Helper()
	command := a.Command(append([]string{"hook"}, args...)...)
	command.Stdin = strings.NewReader(input)
	result := a.Finish(command)
	require.Zero(a.T, result.Code, result.Stderr)
	return result
}

// hook sends an event, and returns the context that the hook adds.
func (a agent) hook(name string, fields ...string) string {
	a.T.Helper()
	var reply struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	if printed := a.feed(a.event(name, fields...)).Stdout; printed != "" {
		require.NoError(a.T, json.Unmarshal([]byte(printed), &reply))
	}
	return reply.HookSpecificOutput.AdditionalContext
}

// prompt begins a turn, and stop ends it.
func (a agent) prompt(text string) string { return a.hook("UserPromptSubmit", "prompt", text) }
func (a agent) stop()                     { a.hook("Stop") }

// offer prompts until something is offered: a hook does not wait for a worker that is slow.
func (a agent) offer() (text string) {
	a.T.Helper()
	rig.Eventually(a.T, "an offer", func() bool {
		text = a.prompt("anything new?")
		return text != ""
	})
	return text
}
