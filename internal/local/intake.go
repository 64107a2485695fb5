package local

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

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
	case first.is(t):
		return nil
	// A workflow that is reset takes its running job over.
	case errors.Is(err, os.ErrNotExist), first.Workflow == t.Workflow && supervisor.Watched(dir):
		return home.Publish(dir, ownerFile, owner{Workflow: t.Workflow, CreatedAt: t.CreatedAt})
	}
	return taken
}

func (o owner) is(t task.Task) bool {
	return o.Workflow == t.Workflow && o.CreatedAt.Equal(t.CreatedAt)
}

// findReleased leads a shared task to the directory that release 0.2 gave it, among the home's own.
// Its job may still be writing there. The ID alone does not show that the directory is this task's.
func (m *Machine) findReleased(id task.ID, t task.Task) {
	if !m.isShared() {
		return
	}
	request, _ := m.home.Task(id).Request()
	if first, err := home.Read[owner](m.home.Task(id), ownerFile); (err == nil && first.is(t)) || (id != t.ID && isFleetJob(id, request)) {
		m.released.Store(id, nil)
	} else if !t.CreatedAt.IsZero() {
		m.released.Delete(id)
	}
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
	dir, spec, env := m.Dir(t.JobID()), t.Spec, m.jobEnv()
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
	case t.Origin == task.FromStarter:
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
	ticket := task.NewID()
	if err := m.home.Stage(ticket, home.Request{Spec: spec}, home.Caller{Env: env, Umask: home.DefaultUmask}); err != nil {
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
		return errors.New("a process can be adopted only on its own machine: send a command instead")
	case m.options.Allow == nil:
		return errors.New("this worker takes no commands from Temporal")
	}
	return m.options.Allow(spec)
}
