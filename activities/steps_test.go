package activities_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

const password = "hunter2-made-up"

// bothHosts runs a test on a host with a store that has the task, and on one with no store.
func bothHosts(t *testing.T, test func(t *testing.T, host parts.Host, kept task.Task)) {
	t.Helper()
	kept := task.Task{Spec: task.Spec{ID: "t", Call: &task.Call{Function: "job"}}, State: task.Running, CreatedAt: time.Now().UTC()}
	host := parts.Host{Secrets: func(task.ID) []string { return []string{password} }}
	t.Run("no store", func(t *testing.T) { test(t, host, kept) })
	t.Run("store", func(t *testing.T) {
		store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = store.Close() })
		require.NoError(t, store.Add(t.Context(), kept))
		host.Store = store
		test(t, host, kept)
	})
}

// step runs one attempt at an activity.
func step[Answer any](host parts.Host, name string, args ...any) (answer Answer, err error) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestActivityEnvironment()
	env.RegisterActivityWithOptions(activities.New(host), activity.RegisterOptions{Name: activities.Prefix})
	encoded, err := env.ExecuteActivity(name, args...)
	if err == nil && encoded.HasValue() {
		err = encoded.Get(&answer)
	}
	return answer, err
}

func call(host parts.Host, t task.Task, job parts.Function) (activities.Executed, error) {
	host.Functions = map[string]parts.Function{"job": job}
	return step[activities.Executed](host, activities.Call, t)
}

func returning(result string, err error) parts.Function {
	return func(context.Context, task.Task, io.Writer) (string, error) { return result, err }
}

func TestHowAFunctionEnds(t *testing.T) {
	for name, c := range map[string]struct {
		job  parts.Function
		want task.OutcomeKind
		tail string
	}{
		"a result": {returning("42", nil), task.Succeeded, "42"},
		"an error": {returning("", errors.New("no login with "+password)), task.Failed, "no login with [masked"},
		"a panic":  {func(context.Context, task.Task, io.Writer) (string, error) { panic("a bug") }, task.Failed, "it panicked: a bug"},
		"a time-out keeps its last words": {func(ctx context.Context, _ task.Task, output io.Writer) (string, error) {
			<-ctx.Done()
			fmt.Fprintln(output, "I got to row 7")
			return "", ctx.Err()
		}, task.TimedOut, "row 7"},
	} {
		t.Run(name, func(t *testing.T) {
			asked := task.Task{Spec: task.Spec{ID: "t", Call: &task.Call{Function: "job"}}}
			if c.want == task.TimedOut {
				asked.Timeout = task.Duration(time.Millisecond)
			}
			done, err := call(parts.Host{Secrets: func(task.ID) []string { return []string{password} }}, asked, c.job)
			require.NoError(t, err)
			require.Equal(t, c.want, done.Outcome.Kind)
			require.Contains(t, done.Tail, c.tail)
		})
	}
}

func TestOnlyAFunctionThatIsSafeToRepeatIsTriedAgain(t *testing.T) {
	repeatable := task.Task{Spec: task.Spec{ID: "t", Call: &task.Call{Function: "job", Attempts: 2}}}
	_, err := call(parts.Host{}, repeatable, returning("", errors.New("busy")))
	require.ErrorContains(t, err, "busy")
	done, err := call(parts.Host{}, repeatable, returning("", task.Permanent(errors.New("no such row"))))
	require.NoError(t, err)
	require.Equal(t, task.Failed, done.Outcome.Kind)
}

func TestAResultThatATaskCannotHoldGoesToTheStore(t *testing.T) {
	for name, result := range map[string]string{"a secret": "use " + password, "a long one": strings.Repeat("row\n", task.MaxResultBytes)} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
				done, err := call(host, kept, returning(result, nil))
				require.NoError(t, err)
				require.True(t, done.ResultInexact)
				require.NotContains(t, done.Result+done.Tail, password)
				exact, err := engine.ExactResult(t.Context(), engine.New(host), task.Task{Spec: kept.Spec, ResultInexact: true})
				if host.Store == nil {
					require.ErrorContains(t, err, "give the plugin a store")
				} else {
					require.Equal(t, result, exact)
				}
			})
		})
	}
}

func TestAResultIsWithheldOnlyWhereAStoreCanHaveIt(t *testing.T) {
	bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
		done, err := call(host, kept, func(ctx context.Context, _ task.Task, _ io.Writer) (string, error) {
			engine.WithholdResult(ctx)
			return "a private draft", nil
		})
		require.NoError(t, err)
		require.Equal(t, host.Store == nil, strings.Contains(done.Result+done.Tail, "draft"))
	})
}

// phone is a notifier that fails as often as it is told to.
type phone struct {
	failures int
	notices  []task.Notice
}

func (*phone) Channels(context.Context, task.Task) ([]string, error) {
	return []string{"phone", "phone"}, nil
}

func (p *phone) Notify(_ context.Context, _ string, notice task.Notice) error {
	if p.failures--; p.failures >= 0 {
		return errors.New("https://me:" + password + "@example.com is down")
	}
	p.notices = append(p.notices, notice)
	return nil
}

func TestAStoreAddsTheInboxToTheChannels(t *testing.T) {
	bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
		host.Notifier = &phone{}
		want := []task.Send{{Channel: task.Inbox, State: task.SendDelivered}, {Channel: "phone", State: task.SendPending}}
		if host.Store == nil {
			want = want[1:]
		}
		sends, err := step[[]task.Send](host, activities.Channels, kept)
		require.NoError(t, err)
		require.Equal(t, want, sends)
	})
}

func TestAReceiptKeepsARepeatedStepFromRepeatingANotice(t *testing.T) {
	bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
		notifier := &phone{failures: 1}
		host.Notifier, kept.Outcome, kept.Verdict = notifier, &task.Outcome{Kind: task.Succeeded}, &envelope.Verdict{Class: envelope.Applicable}
		kept.LastRequest = "bookkeeping"
		delivery := activities.Delivery{Channel: "phone", ID: "n1", Kind: task.NoticeResult, Task: kept}
		_, err := step[any](host, activities.Notify, delivery)
		require.ErrorContains(t, err, "is down")
		require.NotContains(t, err.Error(), password)
		for range 2 {
			_, err = step[any](host, activities.Notify, delivery)
			require.NoError(t, err)
		}
		require.Len(t, notifier.notices, map[bool]int{true: 2, false: 1}[host.Store == nil])
		require.Empty(t, notifier.notices[0].Task.LastRequest)
	})
}

func TestARecordMadeFromAnOldOneIsOutdated(t *testing.T) {
	bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
		for _, second := range []bool{false, true} {
			recorded, err := step[activities.Recorded](host, activities.Record, activities.Recording{Task: kept, TakesBack: true})
			require.NoError(t, err)
			require.Equal(t, second && host.Store != nil, recorded.Outdated)
		}
	})
}

func TestAJobWaitsOnlyForItsOwnersTasks(t *testing.T) {
	bothHosts(t, func(t *testing.T, host parts.Host, kept task.Task) {
		for _, after := range []task.ID{kept.ID, "unknown"} {
			_, err := step[any](host, activities.Snapshot, task.Task{Spec: task.Spec{ID: after + "-next", Owner: "bob", Call: kept.Call, After: []task.ID{after}}})
			if host.Store == nil {
				require.ErrorContains(t, err, "no scheduler and no store")
				continue
			}
			_, err = step[any](host, activities.AwaitTurn, task.Task{Spec: task.Spec{ID: "next", Owner: "bob", After: []task.ID{after}}})
			require.ErrorContains(t, err, "which is not known")
		}
	})
}
