package sqlstore

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// valueName holds the time of dispatch, since a task's ID may be used again.
func valueName(t task.Task, state store.FacetState) envelope.Digest {
	return envelope.Sum(fmt.Appendf(nil, "%d %q %q %q", t.CreatedAt.UnixNano(), state.Kind, state.Name, state.Digest))
}

// PutValue implements store.Values.
func (s *Store) PutValue(ctx context.Context, t task.Task, state store.FacetState, value string) error {
	return s.write(ctx, s.db.Relaxed, do("INSERT INTO facet_values (task, name, at, value) VALUES ($1, $2, $3, $4) ON CONFLICT (task, name) DO UPDATE SET value = excluded.value",
		t.ID, valueName(t, state), now(), append([]byte{}, value...)))
}

// Value implements store.Values.
func (s *Store) Value(ctx context.Context, t task.Task, state store.FacetState) (*string, error) {
	values, err := column[string](ctx, s, "SELECT value FROM facet_values WHERE task = $1 AND name = $2", t.ID, valueName(t, state))
	if len(values) == 0 {
		return nil, err
	}
	return &values[0], nil
}
