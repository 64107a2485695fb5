package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine/wake"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// offerBudget is how long a prompt may wait for fresh verdicts.
	offerBudget = 500 * time.Millisecond
	maxOffered  = 20
)

// sessionMoved acts on what a hook has noted, and words what the session is to hear.
func (d *Daemon) sessionMoved(ctx context.Context, r api.MovedRequest) (api.Text, error) {
	d.collectAnswers(ctx, r.Session)
	switch {
	case r.Offer:
		return d.offer(ctx, r.Session, func(task.Task) bool { return true })
	case r.MidTurn:
		if text := d.heldWakes(ctx, r.Session); text != "" {
			return api.Text{Text: text}, nil
		}
		return d.offer(ctx, r.Session, d.hasNoRoute)
	}
	return api.Text{}, nil
}

// hasNoRoute holds for a task that gets no wake only because its session cannot be woken.
func (d *Daemon) hasNoRoute(t task.Task) bool {
	if t.Delivery.Wake || t.Interrupted != "" || t.Verdict.Class == envelope.Discard {
		return false
	}
	request, err := d.Home.Task(t.ID).Request()
	return err == nil && !request.NoWake
}

// isBeingRead holds back any message about a task that its session is about to get another way.
func (d *Daemon) isBeingRead(id task.ID) bool {
	return d.readers.Held(id) || d.nextPollHasResult(id) || d.refresher.Holds(id)
}

// offer words the wanted results for a hook's context.
func (d *Daemon) offer(ctx context.Context, id task.SessionID, wanted func(task.Task) bool) (api.Text, error) {
	judged, err := d.unheard(ctx, id, wanted)
	if len(judged) == 0 {
		return api.Text{}, err
	}
	offer, text := d.word(judged)
	// The session has them only once the hook says so: it may have given up by now.
	_, err = d.sessions.Update(id, func(s *session.State) { s.Offer = offer })
	return api.Text{Text: text}, err
}

// wakeOnOpening words the wake that a session missed while it was closed.
func (d *Daemon) wakeOnOpening(ctx context.Context, id task.SessionID) (api.Text, error) {
	judged, err := d.unheard(ctx, id, func(t task.Task) bool {
		return t.Wake != nil && t.Wake.State != task.WakePending && t.Interrupted == ""
	})
	judged = slices.DeleteFunc(judged, func(j rouse.Judgement) bool { return wake.WhyNotWoken(j.Task.Verdict, j.Delta) != "" })
	if len(judged) == 0 {
		return api.Text{}, err
	}
	wake, text := d.word(judged)
	wake.OnOpening = true
	_, err = d.sessions.Update(id, func(s *session.State) {
		// A session that was opened with a prompt is offered the results with it.
		if s.Busy {
			text = ""
		} else {
			s.Expect(wake)
		}
	})
	return api.Text{Text: text}, err
}

func (d *Daemon) word(judged []rouse.Judgement) (session.Message, string) {
	message := session.Expect(parts.NewMarker(), rouse.WakeMessage{Judged: judged}.Tasks())
	return message, message.Mark(d.routeOf(judged[0].Task).Text(judged))
}

// unheard judges the wanted results that the conversation does not have, failures first.
func (d *Daemon) unheard(ctx context.Context, id task.SessionID, wanted func(task.Task) bool) ([]rouse.Judgement, error) {
	var unseen []task.Task
	for _, startedBy := range d.sessions.Lineage(id) {
		tasks, err := d.ledger.List(ctx, task.Filter{Session: startedBy, Unseen: true})
		if err != nil {
			return nil, err
		}
		unseen = append(unseen, tasks...)
	}
	slices.Reverse(unseen)
	state, _ := d.sessions.Get(id)
	unseen = slices.DeleteFunc(unseen, func(t task.Task) bool {
		// A session that has just been opened again takes up its polling.
		willPoll := time.Since(state.OpenedAt) < pollPatience && d.isPolled(t.ID)
		return !t.Settled() || d.isBeingRead(t.ID) || willPoll || state.IsHearingOf(t.ID) || !wanted(t)
	})
	slices.SortStableFunc(unseen, task.FailuresFirst)
	judged := d.judgeAll(ctx, unseen[:min(len(unseen), maxOffered)])
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var offered []rouse.Judgement
	var err error
	for _, j := range judged {
		switch i := slices.IndexFunc(j.Delta, func(c envelope.Change) bool { return c.Kind == envelope.Conversation }); {
		// The session has no use for the CI of a commit that it has left behind.
		case j.Task.Contract.CI && j.Task.Verdict.Class == envelope.Discard:
			err = errors.Join(err, d.ledger.MarkSessionHas(ctx, j.Task.ID))
		// A pass that may be stale is left to its wake, which has more time to find out.
		case i < 0 && (d.refresher.Withhold(ctx, j) || (j.Task.MayRefresh() && j.Task.Passed() && j.Task.Waking() && j.Task.Verdict.OnlyDoubt())):
		case i < 0:
			offered = append(offered, j)
		// It belongs to an earlier conversation, and stays in the inbox. One in doubt waits for the next prompt.
		case !j.Delta[i].Doubt:
			err = errors.Join(err, d.ledger.MarkSessionHas(ctx, j.Task.ID))
		}
	}
	return offered, err
}

func (d *Daemon) judgeAll(ctx context.Context, tasks []task.Task) []rouse.Judgement {
	ctx, cancel := context.WithTimeout(ctx, offerBudget)
	defer cancel()
	judged := make([]rouse.Judgement, len(tasks))
	var group sync.WaitGroup
	for i, t := range tasks {
		group.Go(func() { judged[i] = rouse.Judge(ctx, d.host, t) })
	}
	group.Wait()
	return judged
}
