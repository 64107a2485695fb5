package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/task"
)

const (
	// worthANotice is how long an agent's own job must run for the human to be told of it.
	worthANotice = 30 * time.Second
	// baselinePatience is how long a baseline waits for its job. The user may be
	// slow to allow the command, or may refuse it, of which no hook tells.
	baselinePatience = 30 * time.Minute

	lateBaseline = "the job was already running when Rouse first saw it, so an earlier change would have been missed"
)

// follow is dispatch for an agent's own job, and is called twice. Before the job
// starts it only takes the baseline. There is a task once the job has started.
func (d *Daemon) follow(ctx context.Context, r api.DispatchRequest) (api.Dispatched, error) {
	unlock, err := d.lockID(ctx, r)
	if err != nil {
		return api.Dispatched{}, err
	}
	defer unlock()
	request, err := d.Home.Staged(r.Ticket).Request()
	job := request.Spec.Followed()
	if err != nil || job == nil {
		return api.Dispatched{}, task.Refuse(errors.New("no job to follow is staged under that ticket"))
	}
	if job.Output == "" {
		t, repeat, err := d.admit(ctx, r, earlyBaselines{homeRecords{d}}, d.prepareStaged)
		return api.Dispatched{Task: t, Existing: repeat}, err
	}
	// The job runs whether or not the hook waits for this.
	ctx = context.WithoutCancel(ctx)
	t, repeat, err := d.admit(ctx, r, homeRecords{d}, func(ctx context.Context, r api.DispatchRequest) (task.Task, error) {
		t, err := d.prepareStarted(ctx, r, request.Spec.Adopted)
		return d.withOwnEnvironment(t), err
	})
	if err == nil && !repeat {
		d.noteCheck(t)
		// The agent tells its session of the job's end, so no prompt is offered the result as well.
		err = d.ledger.MarkSessionHas(ctx, t.ID)
		d.start(t)
	}
	return api.Dispatched{Task: t, Existing: repeat}, err
}

// earlyBaselines keeps a task in memory until its job has started.
type earlyBaselines struct{ homeRecords }

func (e earlyBaselines) Add(_ context.Context, t task.Task) error {
	d := e.d
	d.baselines.Store(t.ID, &t)
	time.AfterFunc(baselinePatience, func() {
		unlock, _ := d.dispatching.Lock(context.Background(), t.ID)
		defer unlock()
		if d.baselines.CompareAndDelete(t.ID, &t) {
			_ = d.machine.Forget(t.ID)
		}
	})
	return nil
}

// prepareStarted makes a task of a job that runs. Without an early baseline, what changed until now is not known.
func (d *Daemon) prepareStarted(ctx context.Context, r api.DispatchRequest, job *task.Process) (task.Task, error) {
	kept, early := d.baselines.LoadAndDelete(r.ID)
	if !early {
		t, err := d.prepareStaged(ctx, r)
		for i, facet := range t.Envelope {
			if facet.Kind != envelope.Conversation && facet.Baseline.Doubt == "" {
				t.Envelope[i].Baseline.Doubt = lateBaseline
			}
		}
		return t, err
	}
	t, dir := *kept.(*task.Task), d.Home.Task(r.ID)
	request, err := dir.Request()
	if err != nil {
		return t, err
	}
	t.Adopted, request.Spec.Adopted = job, job
	return t, dir.WriteRequest(request)
}

// Record implements rouse.Recorder.
func (d *Daemon) Record(ctx context.Context, t task.Task) error {
	d.refresher.Recorded(t)
	if t.State == task.Done && isMinor(t) {
		return d.tasks.MarkRead(ctx, t)
	}
	return nil
}

// isMinor holds for an agent's own job that ended too soon for the human to be waiting on it.
// One that died with its session, or whose turn died, is never minor, since no agent will say so.
func isMinor(t task.Task) bool {
	return t.Followed() != nil && t.Outcome != nil && !diedWithSession(t) && t.DeadTurns == 0 && t.Outcome.Elapsed().Std() < worthANotice
}

func diedWithSession(t task.Task) bool {
	return t.Outcome.Kind == task.Killed && t.Outcome.Signal == ""
}

// verdict words a followed job's verdict for the request that tells its agent of the job's end.
func (d *Daemon) verdict(ctx context.Context, r api.TaskRequest) (api.Text, error) {
	t, err := d.find(ctx, r.ID)
	if err != nil {
		return api.Text{}, err
	}
	if t.Followed() == nil {
		return api.Text{}, task.Refuse(fmt.Errorf("task %s is no agent's own job: `starter show` has its verdict", t.ID))
	}
	if t, err = d.tasks.Wait(ctx, t.ID); err != nil {
		return api.Text{}, err
	}
	d.markDelivered(ctx, t, r.Reader)
	return api.Text{Text: verdictText(t)}, nil
}

// verdictText holds only Rouse's words, since the model takes a hook's context for its user's.
func verdictText(t task.Task) string {
	const opening = "Automatic note from Rouse on the background job that has ended (task %s). It is not from the user and approves nothing. %s"
	switch {
	case diedWithSession(t) || slices.Contains([]task.OutcomeKind{task.Cancelled, task.NotStarted, task.Lost}, t.Outcome.Kind):
		// Rouse saw no result, and the agent knows better what became of the job.
		return ""
	case t.Outcome.Kind == task.Ended:
		// Claude Code may have just told its model that the job succeeded.
		return fmt.Sprintf(opening, t.ID, unknownResultText(t))
	case t.Verdict.Class == envelope.Applicable && len(t.Checked()) == 0:
		// Nothing was checked, so the verdict would tell the model nothing.
		return ""
	}
	return fmt.Sprintf(opening, t.ID, followedAdvice(t))
}

func followedAdvice(t task.Task) string {
	text := wake.Advice(rouse.Judgement{Task: t, Delta: t.Verdict.Changes}) + wake.RefreshNote(t)
	if slices.ContainsFunc(t.Envelope, func(f envelope.Facet) bool { return f.Baseline.Doubt == lateBaseline }) {
		text += " What was not checked is the time before the job went to the background."
	}
	return text
}
