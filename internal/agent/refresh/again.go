package refresh

import (
	"context"
	"fmt"
	"os"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// nextID is the ID of a task's next run. A worker that died after starting that run so finds it, and starts no second.
func nextID(t task.Task) task.ID {
	return task.IDFrom(fmt.Sprint(t.ID, " ", t.CreatedAt.UnixMilli()))
}

// runAgain starts the next run of a stale check. If it cannot, the result goes to its session as it is.
func (r *Refresher) runAgain(ctx context.Context, t task.Task) (over bool, err error) {
	next := task.Refreshed{Task: t.ID, Try: t.Refreshes() + 1}
	if t.Passed() {
		switch left, err := r.holdBack(ctx, t); {
		case err != nil:
			return false, err
		case r.sessionHasPass(ctx, t):
			next.KnownPass = t.Refreshed.KnownPass
		case left:
			next.KnownPass = t.ID
		}
	}
	ticket := task.NewID()
	defer func() { _ = os.RemoveAll(r.Home.Staged(ticket).Path()) }()
	if err = r.stage(ticket, nextID(t), next); err == nil {
		_, err = r.Dispatch(ctx, api.DispatchRequest{Ticket: ticket, ID: nextID(t)})
	}
	if err != nil {
		r.Logger.Warn("a stale check could not be run again", "task", t.ID, "error", err)
		return true, nil
	}
	return true, r.giveWay(ctx, t)
}

// stage copies the request, environment and input of the run before.
func (r *Refresher) stage(ticket, id task.ID, next task.Refreshed) error {
	before, staged := r.Home.Task(next.Task), r.Home.Staged(ticket)
	request, err := before.Request()
	if err != nil {
		return err
	}
	caller, err := before.Caller()
	if err != nil {
		return err
	}
	input, err := before.Input()
	if err != nil {
		return err
	}
	spec := &request.Spec
	if spec.Followed() != nil {
		// No agent tells its session of this run.
		spec.Adopted, spec.NoStall, request.NoWake = nil, false, false
	}
	spec.ID, spec.Refreshed, spec.After, spec.Replace, spec.WakeOn = id, &next, nil, false, ""
	spec.Delivery.Report = spec.Delivery.Report && next.KnownPass == ""
	request.Polled, request.Asked = false, ""
	if err := r.Home.Stage(ticket, request, caller); err != nil {
		return err
	}
	// The agent's name picks the reporter. With no session in it, it leaves the session's route as it is.
	if agent, err := home.Read[agents.Caller](before, home.AgentFile); err == nil {
		if err := home.Write(staged, home.AgentFile, agents.Caller{Agent: agent.Agent}); err != nil {
			return err
		}
	}
	return staged.WriteInput(input)
}
