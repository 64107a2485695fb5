package local

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/task"
)

// job is a task's true spec and its caller's environment. The copy of the spec
// in a task is masked, and good only for reading.
type job struct {
	dir  home.TaskDir
	spec task.Spec
	env  program.Env
}

// load trusts only what is in the state directory. A task that came through
// Temporal gets there if the host allows it.
func (m *Machine) load(t task.Task) (job, error) {
	if t.Placement != nil {
		// The gate and the apply stay at home, wherever the job runs.
		t.Placement = &task.Placement{Queue: t.Placement.Queue}
	}
	return m.loadJob(t)
}

// loadJob is load for the runner, which may know the job by another ID.
func (m *Machine) loadJob(t task.Task) (job, error) {
	if err := t.JobID().Validate(); err != nil {
		return job{}, task.Refuse(err)
	}
	dir := m.home.Task(t.JobID())
	request, err := dir.Request()
	if errors.Is(err, os.ErrNotExist) {
		request, err = m.takeIn(t)
	}
	if err != nil {
		return job{}, err
	}
	if t.Log == "" && t.JobID() == t.ID && !slices.Equal(request.Spec.Argv, t.Argv) {
		// Its exit record would pass for this task's.
		return job{}, task.Refuse(fmt.Errorf("another job on this machine has the ID %s", t.ID))
	}
	caller, err := dir.Caller()
	if err != nil {
		caller.Env = m.jobEnv()
	}
	return job{dir: dir, spec: request.Spec, env: caller.Env}, nil
}

// jobEnv is the environment of a task from Temporal, without the worker's way in.
func (m *Machine) jobEnv() program.Env {
	return program.Env(m.options.Env).Filter(func(name string) bool { return !strings.HasPrefix(name, "TEMPORAL_") })
}

// takeIn gives a task from Temporal its directory.
func (m *Machine) takeIn(t task.Task) (home.Request, error) {
	dir, spec, env := m.home.Task(t.JobID()), t.Spec, m.jobEnv()
	switch {
	case t.Placement != nil && t.Placement.Sealed != nil:
		shipped, err := m.unseal(t)
		if err != nil {
			return home.Request{}, task.Refuse(err)
		}
		spec.Argv = shipped.Argv
		for _, entry := range shipped.Env {
			name, value, _ := strings.Cut(entry, "=")
			env = env.With(name, value)
		}
	case t.Log != "":
		return home.Request{}, task.Refuse(fmt.Errorf("its directory %s is gone", dir))
	}
	if t.JobID() != t.ID {
		// The rest is the home's business, and none of it runs here.
		spec.Contract, spec.Delivery = task.Contract{}, task.Delivery{}
		if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
			spec.Dir = ""
		}
	}
	if err := m.allow(spec); err != nil {
		return home.Request{}, task.Refuse(err)
	}
	if spec.Dir == "" {
		spec.Dir = dir.Path(home.WorkDir)
	}
	ticket, err := m.home.Stage(home.Request{Spec: spec}, home.Caller{Env: env, Umask: home.DefaultUmask})
	if err != nil {
		return home.Request{}, err
	}
	staged := m.home.Staged(ticket)
	// Of two steps that take a task in at once, one wins and both go on.
	if os.Mkdir(staged.Path(home.WorkDir), home.DirMode) != nil || os.Rename(staged.Path(), dir.Path()) != nil {
		_ = os.RemoveAll(staged.Path())
	}
	return dir.Request()
}

func (m *Machine) allow(spec task.Spec) error {
	switch {
	case spec.Adopted != nil:
		return errors.New("a process can be adopted only on its own machine, with starter adopt")
	case m.options.Allow == nil:
		return errors.New("this worker takes no commands from Temporal")
	}
	return m.options.Allow(spec)
}
