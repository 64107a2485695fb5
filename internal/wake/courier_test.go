package wake

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

// unread is a Tasks whose session has read nothing.
type unread struct{ route Route }

func (unread) SessionHas(task.ID) bool      { return false }
func (unread) BeingRead(task.ID) bool       { return false }
func (unread) Stopped(task.ID) bool         { return false }
func (unread) Acknowledge(task.ID)          {}
func (unread) Due(task.SessionID) []task.ID { return nil }
func (u unread) Route(task.Task) Route      { return u.route }

// fixture is a courier for a Codex thread that is closed, with a script for its CLI.
// The session's lock holds every wake back until let is called.
type fixture struct {
	*Courier
	t   *testing.T
	dir string
	let func()
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range []string{".codex/thread-writer-locks", "project", home.Sessions} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, folder), 0o700))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "codex"), []byte("#!/bin/sh\ncat >> prompts\n"), 0o700))
	route := Route{
		Agent: agents.Caller{Agent: agents.Codex, Session: "s"}, Env: program.Env{"HOME=" + dir, "PATH=" + dir + ":/usr/bin:/bin"},
		Dir: dir, SessionDir: filepath.Join(dir, "project"), Show: "show",
		Config: config.Wake{Budget: 10, Timeout: task.Duration(time.Minute)},
	}
	f := fixture{Courier: New(session.Store{Home: home.Home(dir)}, unread{route}), t: t, dir: dir}
	turnOver := make(chan struct{})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.attend(over, "s", func(task.WakeState) {}, func(context.Context, *os.File) (task.WakeState, error) {
		<-turnOver
		return task.WakeSent, nil
	})
	require.NoError(t, err)
	f.let = func() { close(turnOver) }
	return f
}

// queue returns once the wake is in the line.
func (f fixture) queue(id task.ID, resume bool) <-chan result {
	t := task.Task{
		Spec:    task.Spec{ID: id, Session: "s", Delivery: task.Delivery{Resume: resume}},
		Outcome: &task.Outcome{Kind: task.Succeeded}, Verdict: &envelope.Verdict{Class: envelope.Applicable},
	}
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan result, 1)
	go func() {
		defer cancel()
		wake, err := f.Wake(ctx, t, func(context.Context) rouse.Judgement { return rouse.Judgement{Proceed: true, Task: t} })
		done <- result{wake, err}
	}()
	require.Eventually(f.t, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		l := f.lines["s"]
		return l != nil && len(l.waiting) > 0 && l.waiting[len(l.waiting)-1].ctx == ctx
	}, time.Minute, time.Millisecond)
	return done
}

func (f fixture) prompts() string {
	text, err := os.ReadFile(filepath.Join(f.dir, "project", "prompts"))
	require.NoError(f.t, err)
	return string(text)
}

func TestAClosedSessionIsResumedOnlyForTasksThatAllowIt(t *testing.T) {
	f := newFixture(t)
	plain, resumable := f.queue("plain", false), f.queue("resumable", true)
	f.let()
	require.ErrorIs(t, (<-plain).err, agents.ErrClosed)
	assert.Equal(t, result{wake: task.Wake{State: task.WakeAcknowledged}}, <-resumable)
	assert.Contains(t, f.prompts(), "show resumable")
	assert.NotContains(t, f.prompts(), "plain")
}

func TestARepeatedStepWakesOnce(t *testing.T) {
	f := newFixture(t)
	lost, retry := f.queue("job", true), f.queue("job", true)
	require.Error(t, (<-lost).err)
	f.let()
	require.NoError(t, (<-retry).err)
	again, err := f.Wake(t.Context(), task.Task{Spec: task.Spec{ID: "job", Session: "s"}}, nil)
	require.NoError(t, err)
	assert.Equal(t, task.WakeAcknowledged, again.State)
	assert.Equal(t, 1, strings.Count(f.prompts(), "show job"))
}

func TestASessionFileThatCannotBeWrittenSkipsNoWake(t *testing.T) {
	f := newFixture(t)
	_, err := f.sessions.Update("s", func(s *session.State) { s.Dispatched = true })
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(f.dir, home.Sessions, "*.json"))
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(strings.TrimSuffix(files[0], ".json")+".new", 0o700))
	first, second := f.queue("first", true), f.queue("second", true)
	f.let()
	for _, r := range []result{<-first, <-second} {
		require.ErrorContains(t, r.err, "is a directory")
		assert.False(t, task.IsPermanent(r.err))
	}
}
