package local

import (
	"errors"
	"os"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// job is a task's true spec and its caller's environment. The copy of the spec
// in a task is masked, and good only for reading.
type job struct {
	dir  home.TaskDir
	spec task.Spec
	env  program.Env
	// asCaller wraps a command so that it gets the caller's umask, limits and priority.
	asCaller func(argv []string) []string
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
	m.findReleased(t.JobID(), t)
	dir := m.Dir(t.JobID())
	request, err := dir.Request()
	if errors.Is(err, os.ErrNotExist) {
		request, err = m.takeIn(t)
	}
	if err != nil {
		return job{}, err
	}
	if t.Origin != task.FromStarter && t.JobID() == t.ID {
		if err := own(dir, request, t); err != nil {
			return job{}, err
		}
	}
	caller, err := dir.Caller()
	if err != nil {
		caller.Env = m.jobEnv()
	}
	asCaller := func(argv []string) []string { return m.launcher.AsCaller(caller, argv) }
	return job{dir: dir, spec: request.Spec, env: caller.Env, asCaller: asCaller}, nil
}
