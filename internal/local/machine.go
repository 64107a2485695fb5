// Package local keeps the tasks of one machine, from their files' arrival to their deletion.
// The public package of the same name shows the part of it that any host may use.
package local

import (
	"crypto/hpke"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Options are those of the public package, which describes them.
type Options struct {
	Dir        string
	Supervisor []string
	Env        []string
	Allow      func(task.Spec) error
	ApplyToken func() string
}

// Roles is what a Machine is to the plugin.
type Roles interface {
	parts.FleetRunner
	parts.Applier
	parts.ResultHolder
	gate.ResultReader
	OutputFormat(task.ID) secret.Format
}

// Machine runs commands, reads facets and applies results in one state directory.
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
func (m *Machine) Sources() map[envelope.Kind]parts.Source {
	return map[envelope.Kind]parts.Source{
		envelope.Workspace: workspaceSource{m},
		envelope.Branch:    m.withCaller(m.readBranch),
		envelope.Probe:     m.withCaller(m.readProbe),
		envelope.Condition: m.withCaller(m.readCondition),
		envelope.Pushed:    parts.SourceFunc(m.readPushed),
		envelope.Target:    parts.SourceFunc(m.readTarget),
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
