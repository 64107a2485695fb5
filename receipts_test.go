package rouse_test

import (
	"context"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/workflows"
)

// receipted is a notifier that keeps receipts, a recorder that can be read, and
// the source of a key that its first notice changes.
type receipted struct {
	inproc.Inbox
	duringSend func(task.Notice)

	mu     sync.Mutex
	calls  int
	record task.Task
}

func (r *receipted) Notify(ctx context.Context, channel string, notice task.Notice) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls++; r.calls > 1 {
		return nil
	}
	r.duringSend(notice)
	return r.Inbox.Notify(ctx, channel, notice)
}

func (r *receipted) Record(_ context.Context, t task.Task) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.Revision >= r.record.Revision {
		r.record = t
	}
	return nil
}

func (r *receipted) Get(context.Context, task.ID) (task.Task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record, nil
}

func (r *receipted) Read(context.Context, rouse.Query) (envelope.Reading, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return envelope.Of(strconv.FormatBool(r.calls > 0)), nil
}

func TestASignalDuringTheLastNoticeKeepsTheVerdictThatWasTold(t *testing.T) {
	t.Parallel()
	parts := &receipted{}
	h := inproc.New(t, inproc.Options, rouse.Host{
		Functions: echo, Notifier: parts, KeepsReceipts: true, Recorder: parts, Sources: map[envelope.Kind]rouse.Source{envelope.Key: parts},
	})
	signalled := make(chan error, 1)
	parts.duringSend = func(notice task.Notice) {
		signalled <- h.Temporal.SignalWorkflow(inproc.Context(t), notice.Task.Workflow, "", string(workflows.SignalReattach), nil)
	}
	spec := echoOf("7")
	spec.Session, spec.Contract.Depends = "editor", []string{"notified"}
	done := h.Run().Done(h.Send(spec))

	require.NoError(t, <-signalled)
	parts.mu.Lock()
	defer parts.mu.Unlock()
	require.Greater(t, parts.calls, 1, "the signal should have made the step run again")
	require.Equal(t, envelope.Applicable, parts.Notices(done.ID)[0].Task.Verdict.Class)
	require.Equal(t, envelope.Applicable, done.Verdict.Class)
	require.Equal(t, done.Verdict, parts.record.Verdict)
}
