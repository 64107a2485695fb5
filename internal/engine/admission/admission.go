// Package admission is the one way in which a request becomes a task.
package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Records is where admitted tasks are kept: a store, or Temporal for a host with none.
type Records interface {
	// Get returns a task, or task.ErrNotFound.
	Get(ctx context.Context, id task.ID) (task.Task, error)
	// Add keeps a new task, or returns parts.ErrIDTaken.
	Add(ctx context.Context, t task.Task) error
}

// Request asks for a task.
type Request struct {
	ID task.ID
	// Fingerprint is that of what the caller asked for, before the host filled anything in.
	Fingerprint envelope.Digest
	// Prepare makes the task, and ends in the function of that name. It is
	// not called for a known ID, since a source may note each baseline.
	Prepare func(context.Context) (task.Task, error)
}

// Admit makes a task of a request, and keeps it. A request with a known ID changes nothing. If the same
// caller asks for the same again, it is a repeat, and gets that task. Any other is refused with parts.ErrIDTaken.
func Admit(ctx context.Context, records Records, r Request) (t task.Task, repeat bool, err error) {
	if err := r.ID.Validate(); err != nil {
		return t, false, task.Refuse(err)
	}
	known, err := records.Get(ctx, r.ID)
	if errors.Is(err, task.ErrNotFound) {
		if t, err = r.Prepare(ctx); err != nil {
			return task.Task{}, false, err
		}
		if err = records.Add(ctx, t); !errors.Is(err, parts.ErrIDTaken) {
			return t, false, err
		}
		// Another request has taken the ID meanwhile.
		known, err = records.Get(ctx, r.ID)
	}
	if err != nil {
		return task.Task{}, false, err
	}
	// A record of release 0.2 has no fingerprint, and its spec is the nearest to what was asked.
	if cmp.Or(known.Fingerprint, Fingerprint(known)) != r.Fingerprint {
		return task.Task{}, false, taken(r.ID)
	}
	return known, true, nil
}

// taken says nothing of the other task, which may be another owner's.
func taken(id task.ID) error {
	return task.Refuse(fmt.Errorf("%w: %s is taken by another request, so choose another", parts.ErrIDTaken, id))
}

// Fingerprint tells one request from another, by its spec and by the workflow that asks, if one does.
func Fingerprint(asked task.Task) envelope.Digest {
	spec := asked.Spec
	// These only describe the job, and the record has them masked.
	spec.Title, spec.Why = "", ""
	// A caller that repeats its request may read its state anew. The first baseline stands.
	spec.Seen = nil
	if spec.Followed() != nil {
		// An agent's own job is named by its tool call, and each hook describes it anew.
		spec = task.Spec{ID: spec.ID, Session: spec.Session}
	}
	data, _ := json.Marshal(spec)
	if asked.Asker != nil {
		data = fmt.Append(data, asked.Asker.Workflow, asked.Asker.Run)
	}
	return envelope.Sum(data)
}
