// Package local is the ready-made part of a host that works on its own machine:
// it runs commands under a supervisor, reads the workspace, probes and
// conditions, and applies results with a command or an HTTP call.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/internal/workspace"
	"github.com/rouse/rouse/task"
)

// Options configures a Machine.
type Options struct {
	// Dir is the owner-only state directory. It must outlive the process, and
	// belong to one process at a time. Required.
	Dir string
	// Supervisor is the command that starts a supervisor, such as
	// {"/usr/local/bin/starter", "supervise"}. Required.
	Supervisor []string
	// Env is the supervisors' environment, and that of the commands of a task
	// that came through Temporal. Default: none.
	Env []string
	// Allow is asked before the machine runs a command, reads a file or calls an
	// address that a task from Temporal names. Default: every such task is refused.
	Allow func(task.Spec) error
}

// Machine is a rouse.Runner and a rouse.Applier, and has rouse.Sources.
type Machine struct {
	home      home.Home
	options   Options
	launcher  supervisor.Launcher
	workspace *workspace.Source
}

// Open prepares the state directory.
func Open(options Options) (*Machine, error) {
	if options.Dir == "" || len(options.Supervisor) == 0 {
		return nil, errors.New("local: Options.Dir and Options.Supervisor are required")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	m := &Machine{home: home.Home(dir), options: options}
	if err := m.home.Ensure(); err != nil {
		return nil, err
	}
	for _, name := range []string{home.Tasks, home.Targets} {
		if err := os.MkdirAll(m.home.Path(name), home.DirMode); err != nil {
			return nil, err
		}
	}
	m.launcher = supervisor.Launcher{Argv: options.Supervisor, Env: append([]string{}, options.Env...)}
	m.workspace = workspace.New(workspace.Options{StateDir: dir})
	return m, nil
}

// Close stops watching workspaces. It stops no job.
func (m *Machine) Close() error { return m.workspace.Close() }

// Sources returns the sources of the facets that live on this machine.
func (m *Machine) Sources() map[envelope.Kind]rouse.Source {
	return map[envelope.Kind]rouse.Source{
		envelope.Workspace: rouse.SourceFunc(m.readWorkspace),
		envelope.Branch:    rouse.SourceFunc(m.readBranch),
		envelope.Probe:     rouse.SourceFunc(m.readProbe),
		envelope.Condition: rouse.SourceFunc(m.readCondition),
		envelope.Target:    rouse.SourceFunc(m.readTarget),
	}
}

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
	if err := t.ID.Validate(); err != nil {
		return job{}, task.Refuse(err)
	}
	dir := m.home.Task(t.ID)
	request, err := dir.Request()
	if errors.Is(err, fs.ErrNotExist) {
		request, err = m.adopt(t)
	}
	if err != nil {
		return job{}, err
	}
	caller, err := dir.Caller()
	if err != nil {
		caller.Env = m.options.Env
	}
	return job{dir: dir, spec: request.Spec, env: caller.Env}, nil
}

// foreignUmask keeps what a job from Temporal writes from other users' hands.
const foreignUmask = 0o022

func (m *Machine) adopt(t task.Task) (home.Request, error) {
	switch {
	case t.Log != "":
		return home.Request{}, task.Refuse(fmt.Errorf("its directory %s is gone", m.home.Task(t.ID)))
	case m.options.Allow == nil:
		return home.Request{}, task.Refuse(errors.New("this worker takes no commands from Temporal"))
	}
	if err := m.options.Allow(t.Spec); err != nil {
		return home.Request{}, task.Refuse(err)
	}
	request := home.Request{Spec: t.Spec}
	if request.Spec.Dir == "" {
		request.Spec.Dir = m.home.Task(t.ID).Path()
	}
	ticket, err := m.home.Stage(request, home.Caller{Env: m.options.Env, Umask: foreignUmask})
	if err != nil {
		return home.Request{}, err
	}
	// Of two steps that adopt a task at once, one wins and both go on.
	if os.Rename(m.home.Staged(ticket).Path(), m.home.Task(t.ID).Path()) != nil {
		_ = os.RemoveAll(m.home.Staged(ticket).Path())
	}
	return m.home.Task(t.ID).Request()
}

// Forget deletes all that the machine holds of a task.
func (m *Machine) Forget(id task.ID) error {
	if err := id.Validate(); err != nil {
		return err
	}
	m.workspace.Release(id)
	return errors.Join(m.workspace.Forget(id), os.RemoveAll(m.home.Task(id).Path()))
}
