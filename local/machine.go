// Package local is the ready-made part of a host that works on its own machine:
// it runs commands under a supervisor, reads the workspace, probes and
// conditions, and applies results with a command or an HTTP call.
package local

import (
	"context"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/local"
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

// Machine is a host's Runner and Applier, and has its Sources and Secrets.
type Machine struct {
	roles
	machine *local.Machine
}

// roles has the methods that only the plugin calls.
type roles = local.Roles

// Open prepares the state directory.
func Open(options Options) (_ *Machine, err error) {
	if len(options.Supervisor) == 0 {
		if options.Supervisor, err = ownSupervisor(); err != nil {
			return nil, err
		}
	}
	machine, err := local.Open(local.Options(options))
	if err != nil {
		return nil, err
	}
	return &Machine{machine, machine}, nil
}

// Close stops watching workspaces. It stops no job.
func (m *Machine) Close() error { return m.machine.Close() }

// Sources returns the sources of the facets that live on this machine.
func (m *Machine) Sources() map[envelope.Kind]rouse.Source { return m.machine.Sources() }

// Secrets lists the secrets in a task's environment, commands and .env files, and the labelled values in its log.
func (m *Machine) Secrets(id task.ID) []string { return m.machine.Secrets(id) }

// Forget deletes all that the machine holds of a task.
func (m *Machine) Forget(id task.ID) error { return m.machine.Forget(id) }

// MoveTargetsTo tells a store of the applies that its open and waiting tasks must
// see. Call it before a host that had no store starts with one.
func (m *Machine) MoveTargetsTo(ctx context.Context, s rouse.Store) error {
	return m.machine.MoveTargetsTo(ctx, s)
}
