// Package engine holds what all steps of a task share: the host's parts, its records, and the masking
// and size caps that every host inherits. Its subpackages each have the logic of one step.
package engine

import (
	"cmp"
	"log/slog"

	"github.com/rouse/rouse/parts"
)

// Host is a host's parts, with what the engine supplies for those that it left out.
type Host struct{ parts.Host }

// New returns the engine's view of a host.
func New(host parts.Host) Host { return Host{Host: host} }

// Logger returns the host's logger.
func Logger(h Host) *slog.Logger { return cmp.Or(h.Logger, slog.Default()) }
