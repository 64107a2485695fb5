package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/refresh"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

func (d *Daemon) newRefresher() *refresh.Refresher {
	return refresh.New(refresh.Options{
		Home: d.Home, Store: d.ledger, Logger: d.Logger, InTurn: d.sender.InTurn, Open: d.machine.OpenTasks, Dispatch: d.dispatch,
		Judge: func(ctx context.Context, t task.Task) rouse.Judgement { return rouse.Judge(ctx, d.host, t) },
	})
}

// needsEnv holds for a task that is done, while its result may be run again or its wake sent again.
func (d *Daemon) needsEnv(id task.ID) bool {
	t, _ := d.ledger.Get(context.Background(), id)
	return d.refresher.Watch(t) || d.isBeingAnswered(id)
}

// settleRefresh turns off a refresh that only the kind wants, if the job cannot have one. One that was asked for is refused.
func settleRefresh(request *home.Request, asked bool) error {
	spec := &request.Spec
	if !spec.Contract.Refresh {
		return nil
	}
	why := config.Refreshable(*spec)
	if why == nil && request.Streamed {
		why = errors.New("its stdin is a pipe, which is not kept (--stdin keeps it, and --no-stdin gives it none)")
	}
	switch {
	case why == nil:
		spec.Contract.Check = true
	case asked:
		return fmt.Errorf("this job cannot be run again by itself, as %w: drop --refresh", why)
	default:
		spec.Contract.Refresh, spec.NotRefreshed = false, why.Error()
	}
	return nil
}

// withOwnEnvironment gives a followed job with refresh the environment of its process. The saved one is only its hook's.
func (d *Daemon) withOwnEnvironment(t task.Task) task.Task {
	if !t.Contract.Refresh {
		return t
	}
	dir := d.Home.Task(t.ID)
	request, requestErr := dir.Request()
	caller, callerErr := dir.Caller()
	err := errors.Join(requestErr, callerErr)
	if err == nil {
		caller.Env, err = supervisor.FollowedEnvironment(request.Spec)
	}
	if err == nil {
		err = dir.WriteCaller(caller)
	}
	if err != nil {
		d.Logger.Info("a followed job will not be run again", "task", t.ID, "error", err)
		t.Contract.Refresh, t.NotRefreshed = false, "the environment that the agent gave it could not be read"
	}
	return t
}

// noteCheck lists a check of local files in its session, whose hooks then look out for it.
func (d *Daemon) noteCheck(t task.Task) {
	request, err := d.Home.Task(t.ID).Request()
	if err != nil || !t.IsSessionCheck() || t.SkipsFiles() || t.Delivery.Apply != "" {
		return
	}
	programs := session.Programs(request.Spec.Argv, request.Spec.Shell, request.Spec.Dir)
	if _, err := d.sessions.Update(t.Session, func(s *session.State) {
		// A session whose only tasks are followed jobs may now be woken.
		s.Dispatched = s.Dispatched || t.Contract.Refresh
		s.NoteCheck(t.ID, programs)
	}); err != nil {
		d.Logger.Warn("a check was not noted in its session", "task", t.ID, "error", err)
	}
}

func (d *Daemon) stale(ctx context.Context, r api.StaleRequest) (api.Text, error) {
	if err := d.refresher.RanInForeground(ctx, r.Session, r.Ran); err != nil || !r.TurnEnded {
		return api.Text{}, err
	}
	line, err := d.refresher.Remind(ctx, r.Session, d.Home.ShellPrefix(d.Env)+d.Install.Command(d.Env)+" rerun")
	return api.Text{Text: line}, err
}

func refreshRemarks(t task.Task) []string {
	switch {
	case t.NotRefreshed != "":
		return []string{fmt.Sprintf("Kind %s has refresh, but this job is not run again, as %s.", t.Contract.Kind, t.NotRefreshed)}
	case t.Contract.Refresh && t.SkipsFiles():
		return []string{"It is never run again, as " + t.WhyNoFiles() + ". Name its files with --watch."}
	case t.Contract.Refresh:
		return []string{fmt.Sprintf("If its files change, Rouse runs it again, up to %d times.", task.MaxRefreshes)}
	}
	return nil
}
