package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/task"
)

const (
	// offerBudget is how long a prompt may wait for fresh verdicts.
	offerBudget = 500 * time.Millisecond
	maxOffered  = 20
)

// sessionMoved acts on what a hook has noted, and words the results to offer.
func (d *Daemon) sessionMoved(ctx context.Context, r api.MovedRequest) (api.Text, error) {
	d.collectAcknowledgements(ctx, r.Session)
	if !r.Offer {
		return api.Text{}, nil
	}
	unseen, err := d.ledger.List(ctx, task.Filter{Session: r.Session, Unseen: true})
	slices.Reverse(unseen)
	unseen = slices.DeleteFunc(unseen, func(t task.Task) bool { return !t.Settled() || d.readers.Held(t.ID) })
	if len(unseen) == 0 {
		return api.Text{}, err
	}
	slices.SortStableFunc(unseen, task.FailuresFirst)
	judged := d.judgeAll(ctx, unseen[:min(len(unseen), maxOffered)])
	if ctx.Err() != nil {
		return api.Text{}, ctx.Err()
	}
	var offered []rouse.Judgement
	var tasks []task.Task
	for _, j := range judged {
		switch i := slices.IndexFunc(j.Delta, func(c envelope.Change) bool { return c.Kind == envelope.Conversation }); {
		case i < 0:
			offered, tasks = append(offered, j), append(tasks, j.Task)
		// It belongs to an earlier conversation, and stays in the inbox. One in doubt waits for the next prompt.
		case !j.Delta[i].Doubt:
			err = d.ledger.MarkSessionHas(ctx, j.Task.ID)
		}
	}
	if len(offered) == 0 {
		return api.Text{}, err
	}
	offer := session.Expect(activities.NewMarker(), tasks)
	// The session has them only once the hook says so: it may have given up by now.
	_, err = d.sessions.Update(r.Session, func(s *session.State) { s.Offer = offer })
	return api.Text{Text: offer.Mark(d.routeOf(tasks[0]).Text(offered))}, err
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

// relay holds a session's hook for as long as a wake may still come for it.
func (d *Daemon) relay(ctx context.Context, r api.RelayRequest) (api.Text, error) {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for {
			open := d.open.all()
			i := slices.IndexFunc(open, func(t task.Task) bool { return t.Session == r.Session && wakeToCome(t) })
			if i < 0 {
				return
			}
			if _, err := activities.Await(waiting, d.ledger, open[i].ID, func(t task.Task) bool { return !wakeToCome(t) }); err != nil {
				return
			}
		}
	}()
	if text := d.sender.Relay(waiting, r.Session); text != "" {
		return api.Text{Text: text}, nil
	}
	return api.Text{}, ctx.Err()
}

func wakeToCome(t task.Task) bool {
	return t.Delivery.Wake && t.State != task.Done && (t.Wake == nil || t.Wake.State == task.WakePending)
}
