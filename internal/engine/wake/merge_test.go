package wake

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

func openStore(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// session is one session whose wakes two replicas send.
type session struct {
	t        *testing.T
	replicas [2]sessionWakes
	answer   func(parts.WakeMessage) error
	messages []parts.WakeMessage
}

func newSession(t *testing.T) *session {
	t.Helper()
	s, path := &session{t: t, answer: func(parts.WakeMessage) error { return nil }}, filepath.Join(t.TempDir(), "store")
	var mu sync.Mutex
	waker := &parts.MergingWaker{
		Rules: func(task.Task) parts.WakeRules { return parts.WakeRules{Budget: 2} },
		Send: func(_ context.Context, m parts.WakeMessage) (task.Wake, error) {
			mu.Lock()
			defer mu.Unlock()
			s.messages = append(s.messages, m)
			return task.Wake{State: task.WakeSent}, s.answer(m)
		},
	}
	for i := range s.replicas {
		s.replicas[i] = sessionWakes{engine.New(parts.Host{Store: openStore(t, path)}), waker}
	}
	return s
}

func (s *session) ended(ids ...task.ID) (tasks []task.Task) {
	for _, id := range ids {
		t := task.Task{
			Spec: task.Spec{ID: id, Session: "s"}, State: task.Delivering, Outcome: &task.Outcome{Kind: task.Succeeded},
			Verdict: &envelope.Verdict{Class: envelope.Applicable}, Wake: &task.Wake{State: task.WakePending},
			Notices: []task.Issued{{ID: string(id) + "-result", Kind: task.NoticeResult}},
		}
		require.NoError(s.t, s.replicas[0].host.Store.Add(s.t.Context(), t))
		tasks = append(tasks, t)
	}
	return tasks
}

// wake runs the tasks' steps at once, and returns each one's state, or its error.
func (s *session) wake(tasks ...task.Task) []string {
	answers := make([]string, len(tasks))
	var group sync.WaitGroup
	for i, t := range tasks {
		group.Go(func() {
			woken, err := s.replicas[i%2].wake(s.t.Context(), t)
			if answers[i] = string(woken.Wake.State); err != nil {
				answers[i] = map[bool]string{true: "final", false: "retry"}[engine.IsFinal(err)]
			}
		})
	}
	group.Wait()
	return answers
}

func TestReplicasSendOneMessageAndARepeatedStepNone(t *testing.T) {
	s := newSession(t)
	tasks := s.ended("a", "b", "c")
	for range 2 {
		assert.Equal(t, []string{"sent", "sent", "sent"}, s.wake(tasks...))
	}
	require.Len(t, s.messages, 1)
	assert.Len(t, s.messages[0].Judged, 3)
}

func TestARetryIsTheSameMessageAndCostsNoBudget(t *testing.T) {
	s := newSession(t)
	tasks := s.ended("a", "b")
	s.answer = func(parts.WakeMessage) error { return map[bool]error{true: errors.New("down")}[len(s.messages) < 3] }
	assert.Equal(t, []string{"retry"}, s.wake(tasks[0]))
	require.Eventually(t, func() bool { return s.wake(tasks[1])[0] == "sent" }, time.Minute, 50*time.Millisecond)
	require.Len(t, s.messages, 3)
	assert.Equal(t, []string{s.messages[0].ID, s.messages[0].Marker}, []string{s.messages[2].ID, s.messages[2].Marker})
}

func TestPastTheBudgetTheHumanIsToldOnce(t *testing.T) {
	s := newSession(t)
	var answers []string
	for _, id := range []task.ID{"a", "b", "c", "d"} {
		answers = append(answers, s.wake(s.ended(id)...)...)
	}
	assert.Equal(t, []string{"sent", "sent", "final", "skipped"}, answers)
}

func TestTheOthersGoOnWhenOneTaskCannot(t *testing.T) {
	s := newSession(t)
	s.answer = func(m parts.WakeMessage) error {
		if len(m.Judged) == 1 {
			return nil
		}
		return FailOnly(task.Permanent(errors.New("closed")), func(t task.Task) bool { return t.ID == "a" })
	}
	assert.Equal(t, []string{"final", "sent"}, s.wake(s.ended("a", "b")...))
}

func TestAReadDuringATurnCancelsTheWake(t *testing.T) {
	s := newSession(t)
	var asked atomic.Int32
	s.replicas[0].waker.Activity = func(ctx context.Context, held task.Task, _ time.Duration) parts.SessionActivity {
		if asked.Add(1) == 2 {
			assert.NoError(t, s.replicas[1].host.Store.MarkSessionHas(ctx, held.ID))
		}
		return parts.SessionBusy
	}
	assert.Equal(t, []string{"skipped"}, s.wake(s.ended("a")...))
	assert.Empty(t, s.messages)
}
