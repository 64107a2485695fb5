package local

import (
	"errors"
	"os"
	"strings"

	"github.com/google/renameio/v2"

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
	j, err := m.loadJob(t)
	if err == nil && t.Outcome != nil && t.Applying() && (t.On != "" || t.Call != nil) {
		err = j.takeResult(t)
	}
	return j, err
}

// takeResult puts the result of a job that ran elsewhere where its apply looks for it.
func (j job) takeResult(t task.Task) error {
	switch {
	case strings.Contains(t.Outcome.Detail, task.ResultNotKept):
		return errors.New("its result was not kept, so there is nothing to apply")
	case strings.Contains(t.Result, "[masked]"):
		return errors.New("its result came here with a secret masked, so it is not what the job made: have the job store it, and the apply fetch it")
	case t.Result == "" || j.dir.Has(home.ResultFile):
		return nil
	}
	return renameio.WriteFile(j.dir.Path(home.ResultFile), []byte(t.Result), home.FileMode, renameio.WithTempDir(j.dir.Path()))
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
	if t.Log == "" && t.JobID() == t.ID {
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
