package home

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Format is the version of a task directory's files.
const Format = 1

// Request is a task as it was asked for, with nothing masked.
type Request struct {
	Spec task.Spec `json:"spec"`
	// Config is the config file that was in force for the caller.
	Config string `json:"config"`
	// NoWake keeps the worker from waking the session, as it does by default.
	NoWake bool `json:"no_wake,omitempty"`
	// Polled says that the caller will poll for the result, so the wake goes only if it stops.
	Polled bool `json:"polled,omitempty"`
	// Streamed says that the job's stdin is its caller's own, such as a pipe, of which nothing is kept.
	Streamed bool `json:"streamed,omitempty"`
	// LogCap is the most that the log may hold, in bytes. The worker sets it.
	LogCap int64 `json:"log_cap,omitempty"`
	// Asked is the digest of the spec before the worker filled in its kind and defaults.
	Asked envelope.Digest `json:"asked,omitempty"`
}

// storedRequest keeps argv and the directory as bytes, since JSON text cannot
// hold what is not UTF-8. A program that stages a task may give only the spec's.
type storedRequest struct {
	Format int `json:"format"`
	Request
	Argv [][]byte `json:"argv"`
	Dir  []byte   `json:"dir"`
}

// Caller is the state of the process that asked, which the job inherits.
type Caller struct {
	Env   program.Env
	Umask int
	// Settings are its limits and priority. A program that stages a task may leave them out.
	Settings inherit.Settings
}

// DefaultUmask is the umask of a job whose caller gave none.
const DefaultUmask = 0o022

type storedCaller struct {
	Env [][]byte `json:"env"`
	// Environ is the plain form, for a program that stages a task.
	Environ  map[string]string `json:"environ,omitempty"`
	Umask    *int              `json:"umask"`
	Settings inherit.Settings  `json:"settings,omitzero"`
}

// Stage writes a request where the worker can admit it by its ticket. A caller
// that cannot write here cannot start a job.
func (h Home) Stage(ticket task.ID, request Request, caller Caller) error {
	if err := h.Ensure(); err != nil {
		return err
	}
	dir := h.Staged(ticket)
	err := os.MkdirAll(string(dir), DirMode)
	if err == nil {
		err = errors.Join(dir.WriteRequest(request), dir.WriteCaller(caller))
	}
	if err != nil {
		_ = os.RemoveAll(string(dir))
	}
	return h.unwritable(err)
}

// WriteRequest stores the request.
func (d TaskDir) WriteRequest(r Request) error {
	stored := storedRequest{Format: Format, Request: r, Argv: convert[[]byte](r.Spec.Argv), Dir: []byte(r.Spec.Dir)}
	stored.Spec.Argv = nil
	return Write(d, RequestFile, stored)
}

// Request returns the stored request.
func (d TaskDir) Request() (Request, error) {
	stored, err := Read[storedRequest](d, RequestFile)
	// A later format need not fit this one's types.
	if stored.Format > Format {
		return Request{}, fmt.Errorf("%s has format %d, and this Rouse reads up to %d: upgrade Rouse", d, stored.Format, Format)
	}
	if err != nil {
		return Request{}, err
	}
	if len(stored.Argv) > 0 {
		stored.Spec.Argv, stored.Spec.Dir = convert[string](stored.Argv), string(stored.Dir)
	}
	return stored.Request, nil
}

// WriteCaller stores the caller's state.
func (d TaskDir) WriteCaller(c Caller) error {
	return Write(d, CallerFile, storedCaller{Env: convert[[]byte](c.Env), Umask: &c.Umask, Settings: c.Settings})
}

// Caller returns the stored state of the caller. It is deleted once nothing
// more can run with it.
func (d TaskDir) Caller() (Caller, error) {
	stored, err := Read[storedCaller](d, CallerFile)
	caller := Caller{Env: convert[string](stored.Env), Umask: *cmp.Or(stored.Umask, new(DefaultUmask)), Settings: stored.Settings}
	for name, value := range stored.Environ {
		caller.Env = append(caller.Env, name+"="+value)
	}
	return caller, err
}

// TaskEnv adds the variables that a task's job and apply command are promised.
func (d TaskDir) TaskEnv(env program.Env) program.Env {
	return env.With("ROUSE_TASK", string(d.ID())).With("ROUSE_RESULT", d.Path(ResultFile))
}

func convert[To, From ~string | ~[]byte](items []From) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = To(item)
	}
	return converted
}
