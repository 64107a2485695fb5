package hook

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/front/client"
)

// note writes an event to its session's file, and reports whether it is a prompt by the human.
func note(ctx context.Context, worker client.Client, event agents.Event) (state session.State, byHuman bool, err error) {
	err = noteBranch(ctx, worker, event)
	now := time.Now().UTC()
	state, noteErr := update(worker, event.Session, func(s *session.State) {
		if event.Agent != "" && event.Kind != agents.End {
			s.Reach(event.Caller(worker.Env))
		}
		byHuman = s.Follow(event, now)
	})
	if noteErr != nil {
		return session.State{}, false, noteErr
	}
	if cleared := state.Cleared.Equal(now); state.Continues != "" && (byHuman || cleared) {
		// The tasks from before a branch are judged by what happens in the branch.
		for _, earlier := range (session.Store{Home: worker.Home}).Lineage(event.Session)[1:] {
			_, noteErr := update(worker, earlier, func(s *session.State) {
				if cleared {
					s.Cleared = now
				} else {
					s.Prompted = now
				}
			})
			err = errors.Join(err, noteErr)
		}
	}
	return state, byHuman, err
}

// noteBranch hands a session's results to its branch, unless the session itself is still open somewhere.
func noteBranch(ctx context.Context, worker client.Client, event agents.Event) error {
	parent := event.BranchedFrom()
	if parent == "" || parent == event.Session {
		return nil
	}
	sessions := session.Store{Home: worker.Home}
	state, err := sessions.Get(parent)
	if err != nil || !state.Dispatched {
		return err
	}
	if status := state.Agent.Status(ctx, worker.Env); !state.Closed && status != agents.Closed && status != agents.Replaced {
		return nil
	}
	return sessions.Branch(parent, event.Session)
}
