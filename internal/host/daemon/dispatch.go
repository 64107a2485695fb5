package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/admission"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/machine/handover"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/task"
)

// waitGrace is how long a caller that means to wait has to begin.
const waitGrace = 3 * time.Second

// dispatch admits a staged task. Its promise begins when the ledger has the task.
func (d *Daemon) dispatch(ctx context.Context, r api.DispatchRequest) (api.Dispatched, error) {
	unlock, err := d.lockID(ctx, r)
	if err != nil {
		return api.Dispatched{}, err
	}
	defer unlock()
	t, repeat, err := d.admit(ctx, r, homeRecords{d}, d.prepareStaged)
	if err != nil {
		return api.Dispatched{}, err
	}
	if repeat {
		if t, err = d.tasks.Get(ctx, t.ID); err != nil {
			return api.Dispatched{}, err
		}
		reply := d.promise(ctx, t)
		reply.Existing = true
		return reply, nil
	}
	d.noteCheck(t)
	if r.Waiting {
		time.AfterFunc(waitGrace, d.readers.Hold(t.ID))
	}
	reply := d.promise(ctx, t)
	if !d.start(t) {
		reply.Remarks = append(reply.Remarks, fmt.Sprintf("Temporal (%s) is not answering. The task is kept, and its job starts when it does.", d.Address))
	}
	return reply, nil
}

// lockID keeps other requests from using this one's ID. It first checks both names, since they become paths.
func (d *Daemon) lockID(ctx context.Context, r api.DispatchRequest) (unlock func(), err error) {
	if err := errors.Join(r.Ticket.Validate(), r.ID.Validate()); err != nil {
		return nil, task.Refuse(err)
	}
	return d.dispatching.Lock(ctx, r.ID)
}

// admit asks for the task that is staged under a request's ticket.
func (d *Daemon) admit(
	ctx context.Context, r api.DispatchRequest, records admission.Records, prepare func(context.Context, api.DispatchRequest) (task.Task, error),
) (t task.Task, repeat bool, err error) {
	request, err := d.Home.Staged(r.Ticket).Request()
	if err != nil {
		// The same call has been made before, and has moved it in.
		request, _ = d.Home.Task(r.ID).Request()
	}
	return admission.Admit(ctx, records, admission.Request{
		ID: r.ID, Fingerprint: fingerprintOf(request), Prepare: func(ctx context.Context) (task.Task, error) { return prepare(ctx, r) },
	})
}

func fingerprintOf(request home.Request) envelope.Digest {
	return cmp.Or(request.Asked, admission.Fingerprint(task.Task{Spec: request.Spec}))
}

// homeRecords is the ledger, for staged tasks. Their fingerprints stay in their directories:
// beside a masked command in Temporal's history, one could be used to guess what was masked.
type homeRecords struct{ d *Daemon }

func (h homeRecords) Get(ctx context.Context, id task.ID) (task.Task, error) {
	t, err := h.d.ledger.Get(ctx, id)
	if t.Origin == task.FromStarter {
		first, _ := h.d.Home.Task(id).Request()
		t.Fingerprint = first.Asked
	}
	return t, err
}

func (h homeRecords) Add(ctx context.Context, t task.Task) error {
	if err := h.d.engine.Records().Add(ctx, t); err != nil {
		return errors.Join(err, h.d.machine.Forget(t.ID))
	}
	return nil
}

// prepareStaged moves a staged directory in, and makes a task of it.
func (d *Daemon) prepareStaged(ctx context.Context, r api.DispatchRequest) (task.Task, error) {
	dir := d.Home.Task(r.ID)
	if err := d.moveIn(d.Home.Staged(r.Ticket), dir); err != nil {
		return task.Task{}, err
	}
	t, err := d.prepare(ctx, dir)
	if err != nil {
		return t, errors.Join(err, d.machine.Forget(r.ID))
	}
	// Only this worker has the task, so an ordinary activity that follows can join what a local one has begun.
	t.TriesLocally = t.AtHome() && t.Adopted == nil
	return t, nil
}

// moveIn makes the staged directory the task's. If it is not there, a worker
// that died has moved it already.
func (d *Daemon) moveIn(staged, dir home.TaskDir) error {
	if dir.Has(home.LaunchClaim) {
		// Its row is lost or its name differs only in case. Either way its job has had its one start.
		return task.Refuse(fmt.Errorf("the ID %s has been used before: choose another --id", dir.ID()))
	}
	if !staged.Has(home.RequestFile) {
		if dir.Has(home.RequestFile) {
			return nil
		}
		return task.Refuse(errors.New("nothing is staged under that ticket: is ROUSE_HOME the same for the caller and the worker?"))
	}
	return errors.Join(d.machine.Forget(dir.ID()), os.Rename(staged.Path(), dir.Path()))
}

// prepare fills in what the config adds, and takes the baseline.
func (d *Daemon) prepare(ctx context.Context, dir home.TaskDir) (task.Task, error) {
	request, err := dir.Request()
	if err != nil {
		return task.Task{}, err
	}
	if request.Spec.ID != dir.ID() {
		return task.Task{}, task.Refuse(errors.New("the staged request has another ID"))
	}
	if err := errors.Join(d.Home.CheckSpace(), d.complete(ctx, &request)); err != nil {
		return task.Task{}, task.Refuse(err)
	}
	if err := dir.WriteRequest(request); err != nil {
		return task.Task{}, err
	}
	if err := d.holdStream(ctx, dir, request); err != nil {
		return task.Task{}, err
	}
	spec := request.Spec
	if spec.Delivery.Wake, err = d.willWake(dir, request); err != nil {
		return task.Task{}, err
	}
	t, err := admission.Prepare(ctx, d.engine, spec)
	if errors.Is(err, gate.ErrKeyUnset) {
		err = fmt.Errorf("%w (starter session set SESSION KEY=VALUE)", err)
	}
	if err != nil {
		return task.Task{}, err
	}
	if ctx.Err() != nil {
		// The caller has left without an ID, so it must not find a job running.
		return task.Task{}, ctx.Err()
	}
	t.Checkout = d.checkoutOf(ctx, t)
	t = engine.Conceal(d.engine, t)
	t.Project = workspace.Project(t.Dir)
	t.Origin, t.Log, t.Workflow = task.FromStarter, dir.Path(home.LogFile), d.workflowID(t.ID)
	if t.On == "" {
		t.Placement = &task.Placement{Queue: d.TaskQueue()}
		t.Waits = t.Waits || (d.configOf(t.ID).Parallel > 0 && t.Adopted == nil)
	}
	if request.Polled {
		d.awaitPoll(t.ID)
	}
	return t, nil
}

// holdStream gives the caller's stdin to a supervisor, unless the caller has started one with it.
func (d *Daemon) holdStream(ctx context.Context, dir home.TaskDir, request home.Request) error {
	if !request.Streamed || dir.Has(home.StandbyFIFO) {
		return nil
	}
	stream := handover.File(ctx)
	if stream == nil {
		return task.Refuse(errors.New("the job's stdin did not reach the worker: add --stdin to send its content, or --no-stdin if the job needs none"))
	}
	return d.machine.HoldInput(dir.ID(), stream)
}

// complete lays the request over its kind, and checks it against the config.
func (d *Daemon) complete(ctx context.Context, request *home.Request) error {
	request.Config = cmp.Or(request.Config, d.configPath)
	settings, err := d.configs.Load(request.Config)
	if err != nil {
		return err
	}
	request.Asked = fingerprintOf(*request)
	request.LogCap = int64(settings.LogCap)
	spec := &request.Spec
	refreshAsked := spec.Contract.Refresh
	if *spec, err = settings.ChooseKind(*spec); err != nil {
		return err
	}
	if err := settleRefresh(request, refreshAsked); err != nil {
		return err
	}
	for i, prefix := range spec.After {
		before, err := d.calls.Find(ctx, api.TaskRequest{ID: string(prefix), Reader: spec.Session, Owner: spec.Owner})
		if err != nil {
			return fmt.Errorf("--after: %w", err)
		}
		spec.After[i] = before.ID
	}
	return errors.Join(settings.CheckChannels(spec.Delivery.Notify), spec.Validate())
}

// willWake notes how the task's session is reached, and decides whether it is woken.
func (d *Daemon) willWake(dir home.TaskDir, request home.Request) (bool, error) {
	spec := request.Spec
	if spec.Session == "" || spec.Followed() != nil {
		return false, nil
	}
	agent, err := home.Read[agents.Caller](dir, home.AgentFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	state, err := d.sessions.Update(spec.Session, func(s *session.State) {
		// An agent that names another session lends that session no route.
		if s.Dispatched = true; agent.Session == spec.Session {
			s.Reach(agent)
			s.Closed = false
		}
	})
	if err != nil {
		return false, err
	}
	// From here the route is the session's. The task needs only the name, for its report.
	if agent.Token != "" {
		err = home.Write(dir, home.AgentFile, agents.Caller{Agent: agent.Agent, Session: agent.Session})
	}
	route := d.route(d.setting(spec.ID), state.Agent).Describe()
	resumable := spec.Delivery.Resume && state.Agent.Agent != ""
	if !route.Live && !resumable && (spec.Delivery.Wake || spec.Delivery.Resume) {
		return false, task.Refuse(errors.New(route.Text))
	}
	return !request.NoWake && (route.Live || resumable), err
}
