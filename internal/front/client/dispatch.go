package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/task"
)

// Ask is a task as a front end has gathered it.
type Ask struct {
	Spec task.Spec
	// Agent is the agent that is calling, if one is.
	Agent  agents.Caller
	NoWake bool
	// Waiting says that the caller will wait for the result.
	Waiting bool
	// Polled says that the caller will poll for the result.
	Polled bool
	// Input is the job's stdin, which is kept with the task.
	Input []byte
	// Stream, in place of Input, is handed to the job unread.
	Stream *os.File
	// NewInput has a rerun take Input, and not that of the first run.
	NewInput bool
}

func (a Ask) hasInput() bool { return len(a.Input) > 0 || a.Stream != nil }

// MaxInputBytes is the limit on a job's stdin, which is stored with its task.
const MaxInputBytes = 128 << 20

// ErrInputTooLarge refuses input over MaxInputBytes.
var ErrInputTooLarge = task.Refuse(fmt.Errorf("the input is over the limit of %d MiB: give it to `starter run` without --stdin, or have the job read it from a file", MaxInputBytes>>20))

// Session returns the caller's session: the one given, else ROUSE_SESSION, else the agent's own.
func (c Client) Session(given task.SessionID, agent agents.Caller) task.SessionID {
	return cmp.Or(given, task.SessionID(c.Env.Get("ROUSE_SESSION")), agent.Session)
}

// Dispatch stages a task and has the worker start it.
func (c Client) Dispatch(ctx context.Context, ask Ask) (api.Dispatched, error) {
	request, err := c.request(ask)
	if err != nil {
		return api.Dispatched{}, err
	}
	ticket := task.NewID()
	staged := c.Home.Staged(ticket)
	// Once the worker has taken it, there is nothing here to remove.
	defer func() { _ = os.RemoveAll(staged.Path()) }()
	stage := func() error {
		if staged.Has(home.RequestFile) {
			return nil
		}
		if err := c.Home.Stage(ticket, request, c.caller()); err != nil {
			return task.Refuse(err)
		}
		if err := staged.WriteInput(ask.Input); err != nil {
			return task.Refuse(fmt.Errorf("store the job's input: %w", err))
		}
		if err := c.standBy(staged, request.Spec, ask.Stream); err != nil {
			return err
		}
		if ask.Agent == (agents.Caller{}) {
			return nil
		}
		return home.Write(staged, home.AgentFile, ask.Agent)
	}
	if err := stage(); err != nil {
		return api.Dispatched{}, err
	}
	// A worker that stops during the baseline deletes what it had taken.
	c.beforeRetry, c.handOver = stage, ask.Stream
	endpoint := api.Dispatch
	if request.Spec.Followed() != nil {
		endpoint = api.Follow
	}
	dispatched, err := endpoint.Call(ctx, c, api.DispatchRequest{Ticket: ticket, ID: request.Spec.ID, Waiting: ask.Waiting})
	if err == nil && dispatched.Existing {
		// The input never reaches the worker, which compares the rest.
		first, err := c.Home.Task(dispatched.ID).Input()
		bothStreams := errors.Is(err, home.ErrInputNotKept) && ask.Stream != nil
		if !bothStreams && (err != nil || !bytes.Equal(first, ask.Input)) {
			return api.Dispatched{}, task.Refuse(fmt.Errorf("the ID %s is taken by another request, with other input: choose another --id", dispatched.ID))
		}
	}
	return dispatched, err
}

func (c Client) request(ask Ask) (home.Request, error) {
	spec := ask.Spec
	spec.ID = cmp.Or(spec.ID, task.NewID())
	spec.Session = c.Session(spec.Session, ask.Agent)
	if ask.NoWake && (spec.Delivery.Wake || spec.Delivery.Resume) {
		return home.Request{}, task.Refuse(errors.New("--no-wake rules out --wake and --resume: keep one"))
	}
	if spec.Session == "" && ask.Agent.Agent != "" && (spec.Delivery.Wake || spec.Delivery.Resume) {
		return home.Request{}, task.Refuse(errors.New(ask.Agent.Route(c.Env).Text))
	}
	for _, name := range spec.Env {
		if !c.Env.Has(name) {
			return home.Request{}, task.Refuse(fmt.Errorf("--env takes the name of a variable that is set here, and %.40q is none", strings.SplitN(name, "=", 2)[0]))
		}
	}
	var err error
	if spec.Dir, err = workingDir(spec.Dir); err != nil {
		return home.Request{}, task.Refuse(err)
	}
	// A kind may still add keys and globs, which the worker checks.
	if err := spec.Validate(); err != nil {
		return home.Request{}, err
	}
	if err := cmp.Or(checkInput(ask), c.checkProgram(spec)); err != nil {
		return home.Request{}, err
	}
	config, err := home.FindConfig(c.Env)
	return home.Request{Spec: spec, Config: config, NoWake: ask.NoWake, Polled: ask.Polled, Streamed: ask.Stream != nil}, err
}

func checkInput(ask Ask) error {
	switch {
	case len(ask.Input) > MaxInputBytes:
		return ErrInputTooLarge
	case ask.hasInput() && ask.Spec.On != "":
		return task.Refuse(errors.New("stdin is a pipe or a file, and cannot go to another machine: have the job fetch its input, or add --no-stdin if it needs none"))
	}
	return nil
}

// checkProgram refuses a program that cannot start, unless an earlier task or
// another machine may supply it, or the request repeats one that has had its start.
func (c Client) checkProgram(spec task.Spec) error {
	if spec.Shell || spec.Call != nil || spec.Adopted != nil || spec.On != "" || len(spec.After) > 0 {
		return nil
	}
	if _, err := c.Env.Find(spec.Argv[0], spec.Dir); err != nil && !c.Home.Task(spec.ID).Has(home.RequestFile) {
		return task.Refuse(err)
	}
	return nil
}

func workingDir(given string) (string, error) {
	dir, err := filepath.Abs(given)
	if err != nil {
		return "", fmt.Errorf("the current directory is gone (%w): change to one that exists, or give --dir", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory: give --dir one that exists", dir)
	}
	return dir, nil
}

func (c Client) caller() home.Caller {
	return home.Caller{Env: c.Env, Umask: inherit.Umask, Settings: inherit.Current()}
}

// Rerun starts a task again under a new ID, with a fresh baseline, from this
// caller's environment and for this caller's session if it has one.
func (c Client) Rerun(ctx context.Context, id string, ask Ask) (api.Dispatched, error) {
	t, err := api.Get.Call(ctx, c, api.GetRequest{TaskRequest: api.TaskRequest{ID: id}, Peek: true})
	if err != nil {
		return api.Dispatched{}, err
	}
	request, err := c.Home.Task(t.ID).Request()
	if err != nil {
		return api.Dispatched{}, fmt.Errorf("task %s cannot be run again, as its request is gone: %w", t.ID, err)
	}
	if !ask.NewInput {
		ask.Input, err = c.Home.Task(t.ID).Input()
	}
	if errors.Is(err, home.ErrInputNotKept) {
		return api.Dispatched{}, task.Refuse(fmt.Errorf("task %s was not run again, as %w: pipe its input to `starter rerun --stdin %[1]s`, or use `starter rerun --no-stdin %[1]s` if it needs none", t.ID, err))
	} else if err != nil {
		return api.Dispatched{}, fmt.Errorf("task %s cannot be run again, as its input cannot be read: %w", t.ID, err)
	}
	if _, err := os.Stat(request.Spec.Dir); errors.Is(err, os.ErrNotExist) {
		return api.Dispatched{}, task.Refuse(fmt.Errorf("task %s cannot be run again, as the directory is gone: %s. Give its command to `starter run` in another", t.ID, request.Spec.Dir))
	}
	session := cmp.Or(c.Session(ask.Spec.Session, ask.Agent), request.Spec.Session)
	ask.Spec, ask.NoWake = request.Spec, request.NoWake
	ask.Spec.ID, ask.Spec.Session, ask.Spec.After = "", session, nil
	ask.Spec.Refreshed, ask.Spec.NotRefreshed = nil, ""
	if ask.Spec.Adopted != nil {
		// Its file was where its owner sent its output.
		ask.Spec.Adopted, ask.Spec.TailFile = nil, ""
	}
	return c.Dispatch(ctx, ask)
}

// Redeliver sends a result again. A finished task has no saved environment, so
// its probes, reporter and notifiers get this caller's.
func (c Client) Redeliver(ctx context.Context, request api.TaskRequest) (api.Steered, error) {
	t, err := api.Get.Call(ctx, c, api.GetRequest{TaskRequest: request, Peek: true})
	if err != nil {
		return api.Steered{}, err
	}
	dir := c.Home.Task(t.ID)
	lendsEnv := t.State == task.Done && dir.Has(home.RequestFile) && !dir.Has(home.CallerFile)
	if lendsEnv {
		err = dir.WriteCaller(c.caller())
	}
	var steered api.Steered
	if err == nil {
		steered, err = api.Redeliver.Call(ctx, c, api.TaskRequest{ID: string(t.ID)})
	}
	if lendsEnv && err != nil {
		// The worker deletes it only after a delivery.
		_ = os.Remove(dir.Path(home.CallerFile))
	}
	return steered, err
}
