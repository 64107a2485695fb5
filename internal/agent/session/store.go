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
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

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
	// A newer format may have fields that do not parse here.
	if state.Format > Format {
		return state, fmt.Errorf("session %s has format %d, and this Rouse reads up to %d: upgrade Rouse", id, state.Format, Format)
	}
	if err != nil {
		return State{}, fmt.Errorf("read the state of session %s: %w", id, err)
	}
	for i, wake := range state.Wakes {
		// Release 0.1 wrote this for a wake that could not be sent. A turn that died always has a Failure.
		if wake.State == task.WakeFailed && wake.Failure == "" {
			state.Wakes[i].State = task.WakePending
		}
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
	state.Wakes = slices.DeleteFunc(state.Wakes, func(m Message) bool { return time.Since(m.At) > messageMemory })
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

// Prune deletes the sessions that nothing has touched since cutoff, except those
// in use. It asks for them only if there is something to delete.
func (s Store) Prune(cutoff time.Time, inUse func() ([]task.SessionID, error)) error {
	idle := map[string]bool{}
	entries, _ := os.ReadDir(s.Home.Path(home.Sessions))
	for _, entry := range entries {
		name, isState := strings.CutSuffix(s.Home.Path(home.Sessions, entry.Name()), ".json")
		if info, err := entry.Info(); isState && err == nil && info.ModTime().Before(cutoff) {
			idle[name] = true
		}
	}
	if len(idle) == 0 {
		return nil
	}
	kept, err := inUse()
	if err != nil {
		return err
	}
	for _, id := range kept {
		delete(idle, s.path(id, ""))
	}
	for name := range idle {
		for _, suffix := range []string{".json", ".new", ".lock", ".agent"} {
			_ = os.Remove(name + suffix)
		}
	}
	return nil
}
