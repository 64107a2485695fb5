package waker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// send tries the agent's own route, and the configured one for an agent that
// has none. late is told how an agent ended that outlasted the send.
func (s *Sender) send(r Route, wake agents.Wake, late func(task.WakeState)) (task.WakeState, error) {
	ctx, cancel := context.WithTimeout(context.Background(), r.Config.Timeout.Std())
	defer cancel()
	own := r.own()
	switch {
	case own.Live:
		err := r.Agent.Send(ctx, r.Env, wake.Text)
		if errors.Is(err, agents.ErrClosed) && allMayResume(wake) {
			return s.resume(ctx, r, wake, late)
		}
		if err == nil || (errors.Is(err, agents.ErrNeedsRelay) && s.handToRelay(wake.Session, wake.Text)) {
			return task.WakeSent, nil
		}
		return task.WakeFailed, err
	case r.Config.Command != nil:
		return s.sendAndWait(ctx, wake.Session, late, func(ctx context.Context, lock *os.File) (task.WakeState, error) {
			return agents.SendByCommand(ctx, program.Command{Argv: r.Config.Command, Dir: r.commandDir(), Env: r.Env, Inherit: []*os.File{lock}}, wake)
		})
	case r.Config.Webhook != "":
		return s.post(ctx, r.Config, wake, late)
	case allMayResume(wake) && s.isClosed(ctx, r, wake.Session):
		return s.resume(ctx, r, wake, late)
	}
	return task.WakeFailed, task.Permanent(errors.New(own.Text))
}

func (r Route) commandDir() string { return program.ExistingDir(r.Dir, filepath.Dir(r.ConfigPath)) }

func allMayResume(wake agents.Wake) bool {
	return !slices.ContainsFunc(wake.Tasks, func(t task.Task) bool { return !t.Delivery.Resume })
}

// isClosed trusts the agent's own word, and its end hook where it gives none.
func (s *Sender) isClosed(ctx context.Context, r Route, id task.SessionID) bool {
	if r.Agent.Agent == "" {
		return false
	}
	status := r.Agent.Status(ctx, r.Env)
	state, _ := s.Sessions.Get(id)
	return status == agents.Closed || (status == agents.Unknown && state.Closed)
}

func (s *Sender) resume(ctx context.Context, r Route, wake agents.Wake, late func(task.WakeState)) (task.WakeState, error) {
	command, err := r.Agent.Resume(ctx, r.Env, program.ExistingDir(r.SessionDir, r.Dir, r.Env.Get("HOME")), wake.Text)
	if err != nil {
		return task.WakeFailed, task.Permanent(err)
	}
	return s.sendAndWait(ctx, wake.Session, late, func(ctx context.Context, lock *os.File) (task.WakeState, error) {
		command.Inherit = []*os.File{lock}
		said, err := command.Run(ctx)
		if err != nil {
			// It may have acted before it failed, so it does not run twice.
			return task.WakeFailed, task.Permanent(err)
		}
		if answer := strings.TrimSpace(string(said.Stdout)); answer != "" {
			// One answer covers the whole message, and so needs one notice.
			s.Answered(wake.Tasks[0].ID, answer)
		}
		return task.WakeAcknowledged, nil
	})
}
