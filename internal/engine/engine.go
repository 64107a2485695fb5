// Package engine holds what all steps of a task share: the host's parts, its records, and the masking
// and size caps that every host inherits. Its subpackages each have the logic of one step.
package engine

import (
	"cmp"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/converter"

	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// Host is a host's parts, with what the engine supplies for those that it left out.
// Its Store, Logger, DataConverter, Retention and Limits are never nil.
type Host struct {
	parts.Host
	// Inbox lists the sends that a record makes by itself: the store's inbox, if there is a store.
	Inbox []task.Send
	// MaxResultBytes is the size of the largest exact result that can be kept outside a task.
	MaxResultBytes int
	// beating counts the steps that BeatOften now serves.
	beating *atomic.Int64
}

// New returns the engine's view of a host. This is where a store fills in the parts that it serves.
func New(given parts.Host) Host {
	h := Host{Host: given, beating: new(atomic.Int64)}
	h.Logger = cmp.Or(h.Logger, slog.Default())
	h.DataConverter = cmp.Or(h.DataConverter, converter.GetDefaultDataConverter())
	retention := 30 * 24 * time.Hour
	if h.Retention == nil {
		h.Retention = func() time.Duration { return retention }
	}
	if h.Limits == nil || h.Store == nil {
		h.Limits = func() parts.Limits { return parts.Limits{} }
	}
	if h.Store == nil {
		// Nothing shows that a task has been read, so by default its files stay.
		h.Store, retention = noStore{}, math.MaxInt64
		return h
	}
	h.Inbox, h.MaxResultBytes = []task.Send{{Channel: task.Inbox, State: task.SendDelivered}}, task.MaxExactResultBytes
	h.Values = cmp.Or[store.Values](h.Values, h.Store)
	h.Scheduler = afterOthers{store: h.Store, then: h.Scheduler}
	h.Sources = withStoreSources(h.Store, h.Sources)
	return h
}

// RunnerOf returns the runner of a task's job, or nil.
func (h Host) RunnerOf(t task.Task) parts.Runner {
	if t.AtApp() {
		return h.AppRunner
	}
	return h.Runner
}

// HasStore reports whether the host gave a store.
func (h Host) HasStore() bool { return h.Store != noStore{} }
