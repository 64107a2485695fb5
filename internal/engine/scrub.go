package engine

import (
	"errors"
	"strings"
	"sync"

	"go.temporal.io/sdk/temporal"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// maxDetailBytes caps a reason or an error in a task.
	maxDetailBytes = 400
	maxReportBytes = 4 << 10
)

// Scrubber makes one task's text safe to leave the host. It looks the secrets
// up only when there is something to mask.
type Scrubber func() *secret.Masker

// Scrubber returns the scrubber of one task.
func (h Host) Scrubber(id task.ID) Scrubber {
	return sync.OnceValue(func() *secret.Masker {
		if h.Secrets == nil {
			return nil
		}
		return secret.NewMasker(h.Secrets(id))
	})
}

// Text masks a text, and keeps its start.
func (s Scrubber) Text(text string, maxBytes int) string {
	if text == "" {
		return ""
	}
	return terminal.Start(s().Clean(text), maxBytes)
}

// Report masks what an agent wrote about a task, and cuts it to the size of a report.
func (s Scrubber) Report(text string) string { return strings.TrimSpace(s.Text(text, maxReportBytes)) }

// Line masks a text, and makes one short line of it.
func (s Scrubber) Line(text string) string {
	if text == "" {
		return ""
	}
	return terminal.Line(s().Clean(text), maxDetailBytes)
}

// Failure turns a host's error into one for Temporal's history: masked, with no
// chain of causes, and marked for retry as the host asked.
func (s Scrubber) Failure(err error) error {
	if err == nil {
		return nil
	}
	options := temporal.ApplicationErrorOptions{NonRetryable: IsFinal(err)}
	if retry, ok := errors.AsType[*task.RetryError](err); ok {
		options.NextRetryDelay = retry.After
	}
	kind := ""
	if errors.Is(err, parts.ErrIDTaken) {
		kind, options.NonRetryable = IDTaken, true
	}
	return temporal.NewApplicationErrorWithOptions(s.Line(err.Error()), kind, options)
}

// IsFinal reports whether trying again cannot mend an error.
func IsFinal(err error) bool {
	return task.IsPermanent(err) || task.IsRefused(err)
}

// IDTaken is ErrIDTaken's type in Temporal.
const IDTaken = "IDTaken"
