package local

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/supervisor"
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
	return job{dir: dir, spec: request.Spec, env: caller.Env}, nil
}

// ownerFile names the task from Temporal that a directory's job was placed for.
const ownerFile = "owner.json"

type owner struct {
	Workflow  string    `json:"workflow"`
	CreatedAt time.Time `json:"created_at"`
}

// own refuses a task from Temporal whose ID leads to another task's directory,
// where it would take that task's exit record for its own.
func own(dir home.TaskDir, request home.Request, t task.Task) error {
	taken := task.Refuse(fmt.Errorf("another job on this machine has the ID %s: give each task an ID of its own", t.ID))
	switch {
	case !runsTheSame(request.Spec, t.Spec):
		return taken
	// This is a baseline. It may be the home's own, or a retry with another CreatedAt.
	case t.Placement == nil:
		return nil
	case request.Asked != "":
		return taken
	}
	first, err := home.Read[owner](dir, ownerFile)
	switch {
	case first.Workflow == t.Workflow && first.CreatedAt.Equal(t.CreatedAt):
		return nil
	// A workflow that is reset takes its running job over.
	case errors.Is(err, os.ErrNotExist), first.Workflow == t.Workflow && supervisor.Watched(dir):
		return home.Publish(dir, ownerFile, owner{Workflow: t.Workflow, CreatedAt: t.CreatedAt})
	}
	return taken
}

func runsTheSame(a, b task.Spec) bool {
	return slices.Equal(a.Argv, b.Argv) && a.Shell == b.Shell && a.Delivery.Apply == b.Delivery.Apply &&
		slices.Equal(a.Contract.Probes, b.Contract.Probes) && slices.Equal(a.Contract.OnlyIf, b.Contract.OnlyIf)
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
		// Allow sees only the names in the spec, so no other is set.
		for _, name := range spec.Env {
			if shipped.Env.Has(name) {
				env = env.With(name, shipped.Env.Get(name))
			}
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
