package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// story is one task in Temporal's time-skipping environment, with the real steps
// and store. Its host's parts only note that they were called.
type story struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	store *flakyStore
	// during is called as each part begins. Its error is the part's.
	during func(ctx context.Context, part string) error

	// key is the value of the key that the task depends on.
	key atomic.Value

	mu      sync.Mutex
	effects []string
	notices []task.Notice
	stopped bool
}

// deafServer stands in for the environment's client, which cannot take a
// heartbeat. It never tells of a cancel, so only the store can stop an apply here.
type deafServer struct{ client.Client }

func (deafServer) RecordActivityHeartbeat(context.Context, []byte, ...any) error { return nil }

func newStory(t *testing.T) *story {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	s := &story{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), t: t, store: &flakyStore{Store: store}}
	s.during = func(context.Context, string) error { return nil }
	s.SetTestTimeout(time.Minute)
	s.RegisterWorkflowWithOptions(workflows.Task, workflow.RegisterOptions{Name: workflows.Name})
	control.Register(s, parts.Host{
		Store: s.store, Temporal: deafServer{}, Queue: "default-test-taskqueue", Runner: s, Scheduler: s, Applier: s, Waker: s, Reporter: s, Notifier: s,
		Sources: map[envelope.Kind]parts.Source{envelope.Key: s},
	}, nil)
	return s
}

var everything = task.Delivery{Apply: "it", Wake: true, Report: true}

func (s *story) play(delivery task.Delivery) (ended task.Task) {
	s.t.Helper()
	s.ExecuteWorkflow(workflows.Name, task.Task{Spec: task.Spec{
		ID: "t", Argv: []string{"job"}, Session: "s", Contract: task.Contract{Depends: []string{"k"}}, Delivery: delivery,
	}})
	require.NoError(s.t, s.GetWorkflowResult(&ended))
	stored, err := s.store.Get(s.t.Context(), "t")
	require.NoError(s.t, err)
	require.Equal(s.t, task.Done, stored.State)
	return ended
}

func (s *story) did(effect string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effects = append(s.effects, effect)
}

func (s *story) AwaitTurn(context.Context, task.Task) error { return nil }

func (s *story) Run(ctx context.Context, _ task.Task) (parts.Exit, error) {
	s.mu.Lock()
	stopped := s.stopped
	s.mu.Unlock()
	if stopped {
		return parts.Exit{Outcome: task.Outcome{Kind: task.Cancelled}}, nil
	}
	err := s.during(ctx, "execute")
	return parts.Exit{Outcome: task.Outcome{Kind: task.Succeeded}, Logs: []parts.Log{parts.TextLog("42 rows")}}, err
}

func (s *story) Stop(context.Context, task.Task) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	return nil
}

func (s *story) Read(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	moments := map[parts.Moment]string{parts.AtDispatch: "snapshot", parts.AtDelivery: "rehash", parts.AtApply: "gate"}
	return envelope.Of(fmt.Sprint(s.key.Load())), s.during(ctx, moments[q.Moment])
}

func (s *story) Apply(ctx context.Context, _ task.Task, gate parts.Gate) error {
	err := s.during(ctx, "apply")
	if err == nil && gate(ctx).Proceed {
		s.did("apply")
	}
	return err
}

func (s *story) Wake(ctx context.Context, _ task.Task, _ parts.Gate) (task.Wake, error) {
	err := s.during(ctx, "wake")
	if err == nil {
		s.did("wake")
	}
	return task.Wake{State: task.WakeSent}, err
}

func (s *story) Report(ctx context.Context, _ task.Task, _ string) (string, error) {
	return "There are 42 rows.", s.during(ctx, "report")
}

func (*story) Channels(context.Context, task.Task) ([]string, error) { return []string{"phone"}, nil }

func (s *story) Notify(ctx context.Context, _ string, notice task.Notice) error {
	if err := s.during(ctx, "notify"); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notices = append(s.notices, notice)
	return nil
}

func (s *story) kinds() (kinds []task.NoticeKind) {
	for _, notice := range s.notices {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

func TestTheTailGoesFirstAndOneNoticeClosesTheTask(t *testing.T) {
	s := newStory(t)
	s.RegisterDelayedCallback(func() { s.SignalWorkflow("acknowledge", nil) }, time.Minute)
	ended := s.play(everything)
	require.Equal(t, []string{"apply", "wake"}, s.effects)
	require.Equal(t, []task.NoticeKind{task.NoticeResult, task.NoticeReport}, s.kinds())
	require.Contains(t, s.notices[0].Text, "42 rows")
	require.Equal(t, task.WakeAcknowledged, ended.Wake.State)
}

func TestCancelAtEveryStep(t *testing.T) {
	// The parts up to rehash run inside steps that a cancel waits for. Any later one waits for the cancel.
	for i, part := range []string{"snapshot", "rehash", "execute", "apply", "gate", "wake", "report"} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			s := newStory(t)
			s.during = func(ctx context.Context, reached string) error {
				if reached != part {
					return nil
				}
				if s.SignalWorkflow("cancel", nil); i < 2 {
					return nil
				}
				_, err := engine.Await(ctx, s.store, "t", func(now task.Task) bool { return now.Interrupted != "" })
				if part == "apply" || part == "gate" {
					return err
				}
				return errors.New("it was given up")
			}
			ended := s.play(everything)
			require.Equal(t, task.ByCancel, ended.Interrupted)
			require.Equal(t, task.NoticeResult, s.notices[0].Kind)
			applied := part == "wake" || part == "report"
			require.Equal(t, applied, slices.Contains(s.effects, "apply"))
			require.Equal(t, applied, ended.Apply.State == task.ApplyApplied)
			require.False(t, ended.Waking() || ended.Applying() || ended.AwaitsDecision())
			if part != "report" {
				require.NotContains(t, s.effects, "wake")
			}
		})
	}
}

func TestADeadChannelIsTriedFor72Hours(t *testing.T) {
	for outage, want := range map[time.Duration]task.SendState{71 * time.Hour: task.SendDelivered, 90 * time.Hour: task.SendFailed} {
		s := newStory(t)
		back := s.Now().Add(outage)
		s.during = func(_ context.Context, part string) error {
			if part == "notify" && s.Now().Before(back) {
				// The environment allows only ten attempts.
				return task.RetryAfter(errors.New("the service is down"), 10*time.Hour)
			}
			return nil
		}
		sends := s.play(task.Delivery{}).Notices[0].Sends
		require.Equal(t, task.Send{Channel: task.Inbox, State: task.SendDelivered}, sends[0])
		require.Equal(t, want, sends[1].State, outage)
	}
}

func TestAWakesDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(*story)
		want   task.WakeState
	}{
		"no answer tells the human": {func(*story) {}, task.WakeSent},
		"a signal in time":          {func(s *story) { s.SignalWorkflow("acknowledge", nil) }, task.WakeAcknowledged},
		"a mark whose signal was lost": {
			func(s *story) { require.NoError(t, s.store.MarkSessionHas(t.Context(), "t")) }, task.WakeAcknowledged,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			began := s.Now()
			s.RegisterDelayedCallback(func() { c.answer(s) }, parts.DefaultWakeDeadline-time.Minute)
			require.Equal(t, c.want, s.play(task.Delivery{Wake: true}).Wake.State)
			require.Equal(t, c.want == task.WakeSent, slices.Contains(s.kinds(), task.NoticeWakeFailed))
			require.Less(t, s.Now().Sub(began), parts.DefaultWakeDeadline+time.Minute)
		})
	}
}

func TestAnApplierThatKeepsFailingIsGivenUp(t *testing.T) {
	s, tries := newStory(t), 0
	s.during = func(_ context.Context, part string) error {
		if part != "apply" {
			return nil
		}
		tries++
		return errors.New("no connection")
	}
	failed := s.play(task.Delivery{Apply: "it"})
	require.Equal(t, "The apply failed: no connection", failed.Apply.Line())
	require.True(t, failed.AwaitsDecision())
	require.Equal(t, 5, tries)
}

func TestARunGoesOnFromALaterRecord(t *testing.T) {
	s := newStory(t)
	s.during = func(ctx context.Context, part string) error {
		if part != "rehash" {
			return nil
		}
		// A workflow task that was lost had got further, and told the person that the result waits for them.
		told, err := s.store.Get(ctx, "t")
		told.State, told.Outcome = task.Done, &task.Outcome{Kind: task.Succeeded}
		told.Verdict, told.Apply = &envelope.Verdict{Class: envelope.Advisory}, &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}}
		_, putErr := engine.Put(ctx, engine.New(parts.Host{Store: s.store}), told)
		return errors.Join(err, putErr)
	}
	require.True(t, s.play(task.Delivery{Apply: "it"}).AwaitsDecision())
	require.Empty(t, s.effects)
}
