// Package local is the ready-made part of a host that works on its own machine:
// it runs commands under a supervisor, reads the workspace, probes and
// conditions, and applies results with a command or an HTTP call.
package local

import (
	"crypto/hpke"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/task"
)

// Options configures a Machine.
type Options struct {
	// Dir is the owner-only state directory. It must outlive the process, and
	// belong to one process at a time. Required.
	Dir string
	// Supervisor is the command that starts a supervisor, such as
	// {"/usr/local/bin/starter", "supervise"}. Default: this binary; see Supervise.
	Supervisor []string
	// Env is the supervisors' environment, and that of the commands of a task
	// that came through Temporal. Default: none.
	Env []string
	// Allow is asked before the machine runs a command, reads a file or calls an
	// address that a task from Temporal names. Default: every such task is refused.
	Allow func(task.Spec) error
	// ApplyToken gives the bearer token for the addresses that such a task applies to. Optional.
	ApplyToken func() string
}

// Machine is a rouse.FleetRunner and a rouse.Applier, and has rouse.Sources.
type Machine struct {
	home      home.Home
	options   Options
	launcher  supervisor.Launcher
	workspace *workspace.Source
	key       func() (hpke.PrivateKey, error)
}

// Open prepares the state directory.
func Open(options Options) (*Machine, error) {
	if options.Dir == "" {
		return nil, errors.New("local: Options.Dir is required")
	}
	dir, err := filepath.Abs(options.Dir)
	if err == nil && len(options.Supervisor) == 0 {
		options.Supervisor, err = ownSupervisor()
	}
	if err != nil {
		return nil, err
	}
	m := &Machine{home: home.Home(dir), options: options}
	if err := m.home.Ensure(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(m.home.Path(home.Tasks), home.DirMode); err != nil {
		return nil, err
	}
	// On a full disk, callers go by what the last worker said.
	_ = supervisor.Announce(m.home)
	m.launcher = supervisor.Launcher{Argv: options.Supervisor, Env: append([]string{}, options.Env...)}
	m.key = sync.OnceValues(m.loadKey)
	m.workspace = workspace.New(workspace.Options{StateDir: dir})
	return m, nil
}

// Close stops watching workspaces. It stops no job.
func (m *Machine) Close() error { return m.workspace.Close() }

// Sources returns the sources of the facets that live on this machine.
func (m *Machine) Sources() map[envelope.Kind]rouse.Source {
	return map[envelope.Kind]rouse.Source{
		envelope.Workspace: workspaceSource{m},
		envelope.Branch:    m.withCaller(m.readBranch),
		envelope.Probe:     m.withCaller(m.readProbe),
		envelope.Condition: m.withCaller(m.readCondition),
		envelope.Pushed:    rouse.SourceFunc(m.readPushed),
		envelope.Target:    rouse.SourceFunc(m.readTarget),
	}
}

// Forget deletes all that the machine holds of a task.
func (m *Machine) Forget(id task.ID) error {
	if err := id.Validate(); err != nil {
		return err
	}
	m.workspace.Release(id)
	return errors.Join(m.workspace.Forget(id), os.RemoveAll(m.home.Task(id).Path()))
}
