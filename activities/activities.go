package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/singleflight"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// Prefix keeps the activities' names apart from the host's own.
const Prefix = "rouse."

// The activities' names. Workflows call them by these, never by function.
const (
	Load      = Prefix + "Load"
	Snapshot  = Prefix + "Snapshot"
	Overtake  = Prefix + "Overtake"
	AwaitTurn = Prefix + "AwaitTurn"
	Place     = Prefix + "Place"
	Seal      = Prefix + "Seal"
	Call      = Prefix + "Call"
	Summarize = Prefix + "Summarize"
	ReadLog   = Prefix + "ReadLog"
	Execute   = Prefix + "Execute"
	Stop      = Prefix + "Stop"
	Rehash    = Prefix + "Rehash"
	Classify  = Prefix + "Classify"
	Apply     = Prefix + "Apply"
	Wake      = Prefix + "Wake"
	Report    = Prefix + "Report"
	Channels  = Prefix + "Channels"
	Notify    = Prefix + "Notify"
	Record    = Prefix + "Record"
)

// maxDetailBytes caps a reason or an error in a task.
const maxDetailBytes = 400

// Steps is the struct to register: each exported method is an activity.
type Steps struct {
	// Connected, if it has room, is sent the worker's connection when a task is loaded. Only a step can get at that.
	Connected chan<- client.Client

	host Host
	// sending lets an attempt join the send of one that was given up on.
	sending singleflight.Group
}

// New returns the steps as this host fills them in.
func New(host Host) *Steps { return &Steps{host: host} }

// scrubber makes one task's text safe to leave the host. It looks the secrets
// up only when there is something to mask.
type scrubber func() *secret.Masker

func (h Host) scrubber(id task.ID) scrubber {
	return sync.OnceValue(func() *secret.Masker {
		if h.Secrets == nil {
			return nil
		}
		return secret.NewMasker(h.Secrets(id))
	})
}

// outputFormat returns how a command's output is shown. A runner that keeps logs knows, as local.Machine does.
func (h Host) outputFormat(id task.ID) secret.Format {
	if runner, ok := h.Runner.(interface{ OutputFormat(task.ID) secret.Format }); ok {
		return runner.OutputFormat(id)
	}
	return oneOffFormat()
}

// oneOffFormat is for output in UTF-8 that is masked only once, so that its key need not be kept.
func oneOffFormat() secret.Format {
	return secret.Format{MaskKey: sync.OnceValue(func() []byte { return []byte(rand.Text()) })}
}

func (s scrubber) text(text string, maxBytes int) string {
	if text == "" {
		return ""
	}
	return terminal.Start(s().Clean(text), maxBytes)
}

func (s scrubber) line(text string) string {
	if text == "" {
		return ""
	}
	return terminal.Line(s().Clean(text), maxDetailBytes)
}

// failure turns a host's error into one for Temporal's history: masked, with no
// chain of causes, and marked for retry as the host asked.
func (s scrubber) failure(err error) error {
	if err == nil {
		return nil
	}
	options := temporal.ApplicationErrorOptions{NonRetryable: isFinal(err)}
	if retry, ok := errors.AsType[*task.RetryError](err); ok {
		options.NextRetryDelay = retry.After
	}
	kind := ""
	if errors.Is(err, ErrIDTaken) {
		kind, options.NonRetryable = IDTaken, true
	}
	return temporal.NewApplicationErrorWithOptions(s.line(err.Error()), kind, options)
}

func isFinal(err error) bool {
	return task.IsPermanent(err) || task.IsRefused(err)
}

// Sleep reports whether it slept to the end.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
