package session

import (
	"slices"

	"github.com/rouse/rouse/task"
)

// Branch notes that a conversation goes on under a new ID. The branch gets the
// results of the parent's tasks, until the parent is opened again.
func (s Store) Branch(parent, branch task.SessionID) error {
	if _, err := s.Update(branch, func(state *State) { state.Continues, state.Dispatched = parent, true }); err != nil {
		return err
	}
	_, err := s.Update(parent, func(state *State) { state.ContinuedAs = branch })
	return err
}

// Current returns the session in which a conversation now goes on, with its state.
func (s Store) Current(id task.SessionID) (task.SessionID, State) {
	state, _ := s.Get(id)
	for passed := []task.SessionID{id}; state.ContinuedAs != "" && !slices.Contains(passed, state.ContinuedAs); passed = append(passed, id) {
		next, _ := s.Get(state.ContinuedAs)
		if next.Continues != id {
			break
		}
		id, state = state.ContinuedAs, next
	}
	return id, state
}

// Lineage lists a session, and after it the earlier ones whose conversation it continues.
func (s Store) Lineage(id task.SessionID) []task.SessionID {
	line := []task.SessionID{id}
	for state, _ := s.Get(id); state.Continues != "" && !slices.Contains(line, state.Continues); {
		parent := state.Continues
		if state, _ = s.Get(parent); state.ContinuedAs != line[len(line)-1] {
			break
		}
		line = append(line, parent)
	}
	return line
}

// Owns reports whether the tasks that a session started are the reader's own.
func (s Store) Owns(reader, startedBy task.SessionID) bool {
	return reader != "" && (reader == startedBy || slices.Contains(s.Lineage(reader), startedBy))
}
