package wake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

const (
	// busyPoll is how often a busy session is asked after.
	busyPoll = 100 * time.Millisecond
	// maxMerged keeps one message within what every route takes.
	maxMerged    = 100
	budgetPeriod = time.Hour
	// sharedFailure is how long a failed send also answers for the other tasks in
	// it. It is just under Temporal's first backoff, so their retries merge again.
	sharedFailure = 900 * time.Millisecond
)

// sessionWakes merges wakes through the store, so that it works across replicas.
// Each task's step tries for its session's lock. Whichever gets it sends one
// message for all the tasks that are due, and the others find their answer in the store.
type sessionWakes struct {
	host  engine.Host
	waker *parts.MergingWaker
}

func (w sessionWakes) wake(ctx context.Context, t task.Task) (Woken, error) {
	changed, stop := w.host.Store.Watch(t.ID)
	defer stop()
	for began := time.Now(); ctx.Err() == nil; {
		// The order matters: a reader marks the result as had before it stops reading.
		beingRead := w.beingRead(t.ID)
		woken, due, err := w.answer(ctx, t)
		switch {
		case err != nil || woken.Wake.State != "":
			return woken, err
		case !due || beingRead:
			wait.Sleep(ctx, busyPoll)
		default:
			if err := w.takeTurn(ctx, t, changed, time.Since(began)); err != nil {
				return Woken{}, err
			}
		}
	}
	return Woken{}, ctx.Err()
}

func (w sessionWakes) beingRead(id task.ID) bool {
	return w.waker.BeingRead != nil && w.waker.BeingRead(id)
}

// answer says how the task's wake has ended, if it has, and else whether it could go now.
func (w sessionWakes) answer(ctx context.Context, asked task.Task) (woken Woken, due bool, err error) {
	t, err := w.host.Store.Get(ctx, asked.ID)
	if err != nil {
		return woken, false, err
	}
	notice, due := t.DueWake()
	if asked.Outcome == nil && (t.Outcome != nil || !due) {
		return skipped("the job has ended"), false, nil
	}
	tried, err := w.host.Store.Wake(ctx, t.ID, notice.ID)
	woken = Woken{Wake: tried.Wake, Verdict: tried.Verdict}
	switch has := t.SessionHas && t.Outcome != nil; {
	case err != nil:
		return woken, false, err
	case has && tried.State != "" && tried.State != task.WakeSkipped:
		woken.Wake = task.Wake{State: task.WakeAcknowledged}
		return woken, false, nil
	case tried.State == task.WakeFailed && tried.RetryAt.IsZero():
		return woken, false, task.Permanent(errors.New(tried.Detail))
	case tried.State == task.WakeFailed && time.Until(tried.RetryAt) > sharedFailure:
		return woken, false, task.RetryAfter(errors.New(tried.Detail), time.Until(tried.RetryAt))
	case tried.State == task.WakeFailed && time.Until(tried.RetryAt) > 0:
		return woken, false, errors.New(tried.Detail)
	case !MayBeSent(tried):
		return woken, false, nil
	case has:
		return skipped("the session already has the result"), false, nil
	case t.Interrupted != "":
		return skipped(t.Interrupted), false, nil
	case t.Wake != nil && t.Wake.State != task.WakePending:
		return Woken{Wake: *t.Wake}, false, nil
	}
	return Woken{}, due, nil
}

// MayBeSent holds for a wake that was never tried, whose sender died, or whose failure has been waited out.
func MayBeSent(tried store.Wake) bool {
	return tried.State == "" || tried.State == task.WakePending || (!tried.RetryAt.IsZero() && time.Now().After(tried.RetryAt))
}

// TakeBack undoes all that says that the session has a task's result. The wake can
// then be sent again, and what it took of the budget is given back.
func TakeBack(ctx context.Context, s store.Store, t task.Task) error {
	t.Wake = &task.Wake{State: task.WakePending}
	notice, _ := t.DueWake()
	tried, err := s.Wake(ctx, t.ID, notice.ID)
	if err == nil && tried.State != "" {
		tried.Wake, tried.RetryAt = task.Wake{State: task.WakeFailed, Detail: "its turn failed"}, time.Now()
		// The next try is a new message with a new marker, since Claude Code drops one that repeats the last.
		tried.Message = ""
		err = s.PutWakes(ctx, tried)
	}
	return errors.Join(err, s.UnmarkSessionHas(ctx, t.ID), s.MarkUnread(ctx, t.ID))
}

// takeTurn sends the session's next message if the session is idle. It stops
// waiting for the lock when the task changes, since its wake may then be over.
func (w sessionWakes) takeTurn(ctx context.Context, t task.Task, changed <-chan struct{}, waited time.Duration) error {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-changed:
			cancel()
		case <-waiting.Done():
		}
	}()
	unlock, err := w.host.Store.Lock(waiting, lockName(t.Session))
	if err != nil {
		if waiting.Err() != nil {
			return nil
		}
		return err
	}
	defer unlock()
	activity := parts.SessionIdle
	if w.waker.Activity != nil {
		activity = w.waker.Activity(ctx, t, waited)
	}
	if activity == parts.SessionBusy {
		// The lock is held meanwhile, so that the session is asked after once, however many tasks wait.
		wait.Sleep(ctx, busyPoll)
		return nil
	}
	due, err := w.dueWakes(ctx, t.Session)
	if err != nil {
		return err
	}
	if activity == parts.SessionAnswering {
		defer wait.Sleep(ctx, busyPoll)
		// A worker died in the middle of this send, and the agent is at work on it.
		return w.note(ctx, slices.DeleteFunc(due, func(d dueWake) bool { return d.State != task.WakePending }), task.Wake{State: task.WakeSent})
	}
	// The other tasks in the message need its answer, even if this one is cancelled.
	return w.send(context.WithoutCancel(ctx), due)
}

// dueWake is a task whose session is to hear of it, and its wake as the store will have it.
type dueWake struct {
	store.Wake
	judgement parts.Judgement
}

func (w sessionWakes) dueWakes(ctx context.Context, session task.SessionID) ([]dueWake, error) {
	open, err := w.host.Store.List(ctx, task.Filter{Session: session, Open: true})
	var due []dueWake
	for _, t := range slices.Backward(open) {
		notice, isDue := t.DueWake()
		if !isDue || w.beingRead(t.ID) || (t.SessionHas && t.Outcome != nil) || len(due) == maxMerged {
			continue
		}
		tried, err := w.host.Store.Wake(ctx, t.ID, notice.ID)
		if err != nil {
			return nil, err
		}
		if tried.Session, tried.Task, tried.Notice = session, t.ID, notice.ID; MayBeSent(tried) {
			due = append(due, dueWake{Wake: tried, judgement: parts.Judgement{Task: t}})
		}
	}
	return due, err
}

// send judges the tasks, and sends one message for those that may go.
func (w sessionWakes) send(ctx context.Context, due []dueWake) error {
	var group sync.WaitGroup
	for i := range due {
		group.Go(func() { due[i].judgement = JudgeForSession(ctx, w.host, due[i].judgement.Task) })
	}
	group.Wait()
	var going []dueWake
	var judged []parts.Judgement
	for _, d := range due {
		if d.judgement.Proceed && w.waker.Withhold != nil && w.waker.Withhold(ctx, d.judgement) {
			continue
		}
		if d.Verdict = d.judgement.Task.Verdict; d.judgement.Proceed {
			d.judgement.Task = engine.ConcealWith(d.judgement.Task, w.host.Scrubber(d.Task))
			going, judged = append(going, d), append(judged, d.judgement)
		} else if err := w.note(ctx, []dueWake{d}, skipped(WhyNotWoken(d.Verdict, d.judgement.Delta)).Wake); err != nil {
			return err
		}
	}
	if len(going) == 0 {
		return nil
	}
	message := parts.NewWakeMessage(judged)
	isRetry := going[0].Message == message.ID
	if isRetry {
		// The agent may have got an attempt that seemed to fail.
		message.Marker = going[0].Marker
	}
	if spent := isRetry && going[0].State == task.WakePending; !spent {
		if refused, err := w.refuseOverBudget(ctx, going); refused || err != nil {
			return err
		}
	}
	for i := range going {
		going[i].Message, going[i].Marker, going[i].RetryAt = message.ID, message.Marker, time.Time{}
	}
	// It is noted first, since its acknowledgement may come before the send returns.
	if err := w.note(ctx, going, task.Wake{State: task.WakePending}); err != nil {
		return err
	}
	wake, err := w.waker.Send(ctx, message)
	if err != nil {
		return w.noteFailure(ctx, going, err)
	}
	return w.note(ctx, going, wake)
}

func (w sessionWakes) refuseOverBudget(ctx context.Context, going []dueWake) (refused bool, err error) {
	limit := w.waker.RulesFor(going[len(going)-1].judgement.Task).Budget
	budget, err := w.host.Store.Budget(ctx, going[0].Session, time.Now().Add(-budgetPeriod))
	if err != nil || budget.Messages < limit {
		return false, err
	}
	why := fmt.Sprintf("the session has spent its budget of %d wakes an hour, and may be in a loop. If it is not, raise wake.budget", limit)
	// One failure of a result's wake tells the human; more would only repeat it.
	if i := slices.IndexFunc(going, func(d dueWake) bool { return d.judgement.Task.Outcome != nil }); i >= 0 && !budget.Told {
		going[i].OverBudget, going[i].RetryAt = true, time.Time{}
		err = w.note(ctx, going[i:i+1], task.Wake{State: task.WakeFailed, Detail: why})
		going = slices.Delete(going, i, i+1)
	}
	return true, errors.Join(err, w.note(ctx, going, skipped(why).Wake))
}

func (w sessionWakes) noteFailure(ctx context.Context, going []dueWake, failure error) error {
	pause := sharedFailure
	if asked, ok := errors.AsType[*task.RetryError](failure); ok {
		pause = max(pause, asked.After)
	}
	for i, d := range going {
		switch {
		case !failsFor(failure, d.judgement.Task):
			going[i].RetryAt = time.Now()
		case !engine.IsFinal(failure):
			going[i].RetryAt = time.Now().Add(pause)
		}
	}
	return w.note(ctx, going, task.Wake{State: task.WakeFailed, Detail: w.host.Scrubber(going[0].Task).Line(failure.Error())})
}

// note stores how far the wakes have got.
func (w sessionWakes) note(ctx context.Context, due []dueWake, wake task.Wake) error {
	var wakes []store.Wake
	now := time.Now().UTC()
	for _, d := range due {
		if d.At, d.Wake.Wake = now, w.waker.WithDeadline(d.judgement.Task, wake); wake.State != task.WakeFailed {
			d.RetryAt = time.Time{}
		}
		wakes = append(wakes, d.Wake)
	}
	if len(wakes) == 0 {
		return nil
	}
	return w.host.Store.PutWakes(ctx, wakes...)
}

// FailOnly is Send's answer for a message that cannot go because of some of its
// tasks. err is theirs, and the others go again at once.
func FailOnly(err error, fails func(task.Task) bool) error { return &partialError{err, fails} }

type partialError struct {
	error
	fails func(task.Task) bool
}

func (e *partialError) Unwrap() error { return e.error }

func failsFor(err error, t task.Task) bool {
	partial, ok := errors.AsType[*partialError](err)
	return !ok || partial.fails(t)
}
