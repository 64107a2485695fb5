// Package session keeps what hooks and wakes have noted of each session. It is
// one small file a session, not a table in the ledger, because a hook must be
// able to note a prompt or a /clear while the worker is down.
package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

// Format is the version of a session's file.
const Format = 1

// wakeMemory is how long a wake is remembered, for a late acknowledgement.
const wakeMemory = 24 * time.Hour

// State is what is known of one session. Its times are only compared with
// their own earlier values, so a clock that jumps misleads nobody.
type State struct {
	Format int `json:"format"`
	// Cleared is when the conversation was last cleared or replaced.
	Cleared time.Time `json:"cleared,omitzero"`
	// Prompted is when the human last prompted.
	Prompted time.Time `json:"prompted,omitzero"`
	// Busy is set from a prompt to the end of its turn.
	Busy bool `json:"busy,omitempty"`
	// Closed is set from the session's end until it starts again.
	Closed bool `json:"closed,omitempty"`
	// Dispatched is set once the session has started a task.
	Dispatched bool          `json:"dispatched,omitempty"`
	Agent      agents.Caller `json:"agent,omitzero"`
	Wakes      []Wake        `json:"wakes,omitempty"`
	// BudgetTold is when the human was last told that the budget is spent.
	BudgetTold time.Time `json:"budget_told,omitzero"`
}

// Wake is one message to the session.
type Wake struct {
	// Marker is random, and stands in the message.
	Marker string `json:"marker"`
	// Rounds names each task in it, with the number of its delivery.
	Rounds map[task.ID]int `json:"rounds"`
	At     time.Time       `json:"at"`
	// State is pending from just before the send until it is known to have gone.
	State task.WakeState `json:"state"`
}

// Reach updates how the session is reached. An event that does not know the
// permission mode leaves the known one.
func (s *State) Reach(agent agents.Caller) {
	if agent.Mode == "" && agent.PID == s.Agent.PID {
		agent.Mode = s.Agent.Mode
	}
	s.Agent = agent
}

// Follow notes a hook's event, and reports whether it is a prompt by the human.
func (s *State) Follow(event agents.Event, now time.Time) (byHuman bool) {
	s.Closed = event.Kind == agents.End
	switch {
	case event.Kind == agents.Prompt:
		s.Busy = true
		if byHuman = !s.acknowledge(event.Prompt) && !event.Automatic; byHuman {
			s.Prompted = now
		}
	case event.Replaced() || (event.Kind == agents.Start && event.Source == "clear"):
		s.Cleared, s.Busy = now, false
	// A conversation is compacted in the middle of a turn.
	case event.Source != "compact":
		s.Busy = false
	}
	return byHuman
}

// acknowledge marks the wakes whose markers a prompt holds, and reports whether
// there were any. A marker counts once, so a person who quotes it is still a person.
func (s *State) acknowledge(prompt string) bool {
	found := false
	for i, wake := range s.Wakes {
		if wake.State != task.WakeAcknowledged && strings.Contains(prompt, wake.Marker) {
			s.Wakes[i].State, found = task.WakeAcknowledged, true
		}
	}
	return found
}

// Store holds the sessions of one home.
type Store struct{ Home home.Home }

func (s Store) path(id task.SessionID, suffix string) string {
	return s.Home.Path(home.Sessions, string(envelope.Sum([]byte(id))[:32])+suffix)
}

// Get returns a session's state. That of an unknown session is zero.
func (s Store) Get(id task.SessionID) (State, error) {
	var state State
	data, err := os.ReadFile(s.path(id, ".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &state)
	}
	if err != nil {
		return State{}, fmt.Errorf("read the state of session %s: %w", id, err)
	}
	if state.Format > Format {
		return state, fmt.Errorf("session %s has format %d, and this Rouse reads up to %d: upgrade Rouse", id, state.Format, Format)
	}
	return state, nil
}

// Update changes a session's state under its lock, and returns the new state.
func (s Store) Update(id task.SessionID, change func(*State)) (State, error) {
	if err := os.MkdirAll(s.Home.Path(home.Sessions), home.DirMode); err != nil {
		return State{}, err
	}
	lock := flock.New(s.path(id, ".lock"), flock.SetPermissions(home.FileMode))
	if err := lock.Lock(); err != nil {
		return State{}, err
	}
	defer func() { _ = lock.Unlock() }()
	state, err := s.Get(id)
	if state.Format > Format {
		return state, err
	}
	if err != nil {
		// A power cut damaged it. What it said is lost, so all counts as changed.
		state = State{Cleared: time.Now(), Prompted: time.Now(), Dispatched: true}
	}
	change(&state)
	state.Format = Format
	state.Wakes = slices.DeleteFunc(state.Wakes, func(w Wake) bool { return time.Since(w.At) > wakeMemory })
	data, err := json.Marshal(state)
	if err != nil {
		return state, err
	}
	// No sync: a hook is on the user's time.
	if err := os.WriteFile(s.path(id, ".new"), data, home.FileMode); err != nil {
		return state, err
	}
	return state, os.Rename(s.path(id, ".new"), s.path(id, ".json"))
}

// AgentLock returns the lock that a woken agent's process holds while it runs.
func (s Store) AgentLock(id task.SessionID) (*os.File, error) {
	return os.OpenFile(s.path(id, ".agent"), os.O_CREATE|os.O_RDWR, home.FileMode)
}

// Prune deletes the sessions that nothing has touched since cutoff, except these.
func (s Store) Prune(cutoff time.Time, except []task.SessionID) {
	kept := map[string]bool{}
	for _, id := range except {
		kept[s.path(id, "")] = true
	}
	entries, _ := os.ReadDir(s.Home.Path(home.Sessions))
	for _, entry := range entries {
		name, isState := strings.CutSuffix(s.Home.Path(home.Sessions, entry.Name()), ".json")
		if info, err := entry.Info(); isState && !kept[name] && err == nil && info.ModTime().Before(cutoff) {
			for _, suffix := range []string{".json", ".lock", ".agent"} {
				_ = os.Remove(name + suffix)
			}
		}
	}
}
