// Package local keeps the tasks of one machine, from their files' arrival to their deletion.
// The public package of the same name shows the part of it that any host may use.
package local

import (
	"context"
	"crypto/hpke"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/internal/plumbing/keyed"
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
	parts.Keeper
	parts.Applier
	parts.ResultHolder
	gate.ResultReader
	engine.Formatter
}

// Hooks give the worker its say in a task's life. Set them before the machine is used.
type Hooks struct {
	// Parallel returns how many jobs may run at once with a task's own. Zero is no limit.
	Parallel func(task.ID) int
	// AnyOpen is told whenever the answer to "is any task open?" changes.
	AnyOpen func(bool)
	// NeedsEnv holds back the deletion of a finished task's environment.
	NeedsEnv func(task.ID) bool
	// Restore tries to put back into the store a task whose job was launched.
	Restore func(context.Context, task.ID) (restored bool, err error)
}

// Machine runs commands, reads facets and applies results for the tasks of one host.
type Machine struct {
	engine.Formats
	Hooks Hooks

	home home.Home
	// folder has a directory for each task.
	folder    string
	options   Options
	launcher  supervisor.Launcher
	workspace *workspace.Source
	key       func() (hpke.PrivateKey, error)
	// closed ends when close is called.
	closed context.Context
	close  context.CancelFunc

	mu    sync.Mutex
	queue string
	open  map[task.ID]task.Task

	slots slots
	// attached counts the calls of Run that watch each job.
	attached keyed.Tally[task.ID]
	// retiring has the ID of each task that is to be retired, and due takes it when the time has come.
	retiring sync.Map
	due      chan task.ID
	// deleting keeps the retiring of a task from reaching a new one with its ID.
	deleting keyed.Mutex[task.ID]
	// released has the IDs of the shared tasks whose directories release 0.2 put among the home's own.
	released sync.Map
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
	m, err := open(home.Home(dir), home.Tasks, options)
	if err != nil {
		return nil, err
	}
	// On a full disk, callers go by what the last worker said.
	_ = supervisor.Announce(m.home)
	m.key, m.workspace = sync.OnceValues(m.loadKey), workspace.New(workspace.Options{StateDir: dir})
	return m, nil
}

// OpenShared returns the machine for the queues that replicas share. Their IDs are not the
// home's, so it has a folder of its own. Any replica may judge such a task, so it watches no workspace.
func (m *Machine) OpenShared() (*Machine, error) {
	shared, err := open(m.home, home.Shared, m.options)
	shared.key = m.key
	return shared, err
}

func open(h home.Home, folder string, options Options) (*Machine, error) {
	m := &Machine{
		home: h, folder: folder, options: options, open: map[task.ID]task.Task{}, due: make(chan task.ID),
		launcher: supervisor.Launcher{Argv: options.Supervisor, Env: append([]string{}, options.Env...)},
		Hooks: Hooks{
			Parallel: func(task.ID) int { return 0 },
			AnyOpen:  func(bool) {},
			NeedsEnv: func(task.ID) bool { return false },
			Restore:  func(context.Context, task.ID) (bool, error) { return false, nil },
		},
	}
	m.closed, m.close = context.WithCancel(context.Background())
	m.Formats = m.outputFormat
	m.slots.asking, m.slots.next = map[task.ID]chan struct{}{}, time.AfterFunc(limitPoll, m.grant)
	if err := h.Ensure(); err != nil {
		return m, err
	}
	return m, os.MkdirAll(h.Path(folder), home.DirMode)
}

func (m *Machine) isShared() bool { return m.folder == home.Shared }

// Dir returns a task's directory. An ID that is not valid gets one that no task has.
func (m *Machine) Dir(id task.ID) home.TaskDir {
	if id.Validate() != nil {
		id = "_invalid"
	}
	if _, released := m.released.Load(id); released {
		return m.home.Task(id)
	}
	return home.TaskDir(m.home.Path(m.folder, string(id)))
}

// Close retires the tasks that have just finished, since the next process may not start for days. It stops no job.
func (m *Machine) Close() (err error) {
	m.close()
	for id := range m.retiring.Range {
		err = errors.Join(err, m.retireAsPlanned(id.(task.ID)))
	}
	if m.isShared() {
		return err
	}
	return errors.Join(err, m.workspace.Close())
}

// Sources returns the sources of the facets that live on this machine.
func (m *Machine) Sources() map[envelope.Kind]parts.Source {
	sources := map[envelope.Kind]parts.Source{envelope.Probe: m.withCaller(m.readProbe), envelope.Condition: m.withCaller(m.readCondition)}
	if !m.isShared() {
		sources[envelope.Workspace] = workspaceSource{m}
		sources[envelope.Branch] = m.withCaller(m.readBranch)
		sources[envelope.Pushed] = parts.SourceFunc(m.readPushed)
		sources[envelope.Target] = parts.SourceFunc(m.readTarget)
	}
	return sources
}
