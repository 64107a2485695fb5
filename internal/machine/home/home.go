// Package home knows the layout of the state directory.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Owner-only modes, for everything under a home.
const (
	DirMode  fs.FileMode = 0o700
	FileMode fs.FileMode = 0o600
)

// Home is the absolute path of a state directory.
type Home string

// Find returns the home that an environment names.
func Find(env program.Env) (Home, error) {
	path, err := locate(env, "ROUSE_HOME", "XDG_STATE_HOME", ".local/state", "rouse")
	return Home(path), err
}

// FindConfig returns the path of the config file that an environment names.
func FindConfig(env program.Env) (string, error) {
	return locate(env, "ROUSE_CONFIG", "XDG_CONFIG_HOME", ".config", "rouse/config.yaml")
}

func locate(env program.Env, own, xdg, underHome, name string) (string, error) {
	if path := env.Get(own); path != "" {
		return filepath.Abs(path)
	}
	if env.Get(xdg) == "" && env.Get("HOME") == "" {
		return "", fmt.Errorf("neither HOME nor %s is set: set one", own)
	}
	return filepath.Abs(filepath.Join(cmp.Or(env.Get(xdg), filepath.Join(env.Get("HOME"), underHome)), name))
}

// Ensure creates the home, and makes sure that it is this user's alone.
func (h Home) Ensure() error {
	if err := os.MkdirAll(string(h), DirMode); err != nil {
		return h.unwritable(err)
	}
	info, err := os.Stat(string(h))
	if err != nil {
		return h.unwritable(err)
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("the state directory %s belongs to user %d: set ROUSE_HOME to a directory of your own", h, owner)
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("the state directory %s is shared with other users: set ROUSE_HOME to a directory of its own", h)
	}
	if info.Mode().Perm()&^DirMode != 0 {
		return h.unwritable(os.Chmod(string(h), DirMode))
	}
	return nil
}

func (h Home) unwritable(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the disk that holds %s is full, so nothing was started: free some space and try again", h)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("cannot write to the state directory, so nothing was started: %w. "+
			"In an agent's sandbox, use the MCP server (starter setup), or allow writes to %s and Unix sockets in it and start the worker outside", err, h)
	default:
		return fmt.Errorf("cannot use the state directory: %w. Set ROUSE_HOME to another", err)
	}
}

// Path names a file or directory in the home.
func (h Home) Path(name ...string) string {
	return filepath.Join(append([]string{string(h)}, name...)...)
}

// Names of what a home holds.
const (
	Socket     = "worker.sock"
	WorkerLock = "worker.lock" // held by the running worker
	StartLock  = "start.lock"  // held by whoever is starting one
	WorkerLog  = "worker.log"
	WorkerErr  = "worker.err" // what the last worker said as it died
	Ledger     = "ledger.db"
	Temporal   = "temporal"
	Identity   = "identity"   // names the home on a cluster
	RunnerKey  = "runner.key" // opens the jobs that other homes seal for this one
	Configs    = "configs"    // the last good copy of each config file
	Sessions   = "sessions"   // what hooks and wakes have noted of each session
	Targets    = "targets"    // who applied to each target
	Tasks      = "tasks"
	Shared     = "shared"   // as Tasks, for the queues that replicas share
	Incoming   = "incoming" // task directories that the worker has yet to admit
)

// Task returns the directory of an admitted task.
func (h Home) Task(id task.ID) TaskDir { return TaskDir(h.Path(Tasks, string(id))) }

// Staged returns the directory that Stage wrote under a ticket.
func (h Home) Staged(ticket task.ID) TaskDir { return TaskDir(h.Path(Incoming, string(ticket))) }

// Exists reports whether the home is there. A background process that outlives
// its home must not bring it back.
func (h Home) Exists() bool {
	_, err := os.Stat(h.Path(WorkerLock))
	return err == nil
}
