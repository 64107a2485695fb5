package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// App is the product's own web app: as Delivery.Apply, and as a channel in Delivery.Notify.
const App = "app"

// AtApp reports whether the job runs in the product's own app.
func (s Spec) AtApp() bool { return s.Call != nil && s.Call.Job != "" }

// ForProduct reports whether the task is for a user of a product, who cannot mend its servers and is not to learn of them.
func (s Spec) ForProduct() bool { return s.Owner != "" || s.AtApp() }

// defaultOutagePatience outlasts a deploy, or a database's failover.
const defaultOutagePatience = Duration(5 * time.Minute)

// OutagePatience is how long a product's app or its state may be away before a step gives up on it.
func (s Spec) OutagePatience() Duration { return cmp.Or(s.Patience, defaultOutagePatience) }

// Progress is how far a job or a function has got.
type Progress struct {
	// Attempt counts the job's starts. It is 0 until the first.
	Attempt int `json:"attempt"`
	// Value is what the job last reported as its progress, in a form of its own.
	Value json.RawMessage `json:"value,omitempty"`
	// LastError says why the last attempt failed, or could not start.
	LastError string `json:"last_error,omitempty"`
}

// ValidateProgress refuses a value that a task could not show.
func ValidateProgress(value json.RawMessage) error {
	if len(value) > maxMetaBytes {
		return Refuse(fmt.Errorf("the progress is %d bytes, over the limit of %d: shorten it", len(value), maxMetaBytes))
	}
	return nil
}

func (t Task) progressLines() (lines []string) {
	if t.State == Queued && t.NeedsSlot && len(t.After) == 0 {
		lines = append(lines, "It starts once the limits on jobs at once have room for it.")
	}
	if t.Progress == nil || t.Outcome != nil {
		return lines
	}
	if t.Progress.Attempt > 1 {
		lines = append(lines, fmt.Sprintf("This is attempt %d.", t.Progress.Attempt))
	}
	if t.Progress.LastError != "" {
		lines = append(lines, "Last error: "+t.Progress.LastError)
	}
	if t.Progress.Value != nil {
		lines = append(lines, "Progress: "+string(t.Progress.Value))
	}
	return lines
}

func (s Spec) validateApp() error {
	switch {
	case s.Delivery.SafeToRepeat && s.Delivery.Apply == "":
		return errors.New("safe_to_repeat is about the apply: add one, or drop it. For a job that may run again, give call.attempts")
	case !s.AtApp():
	case s.Delivery.Apply != "" && s.Delivery.Apply != App:
		return fmt.Errorf("the result of a job in the app is applied by the app: give apply as %q", App)
	case s.On != "" || s.Dir != "" || s.Delivery.Resume:
		return errors.New("a job in the app has no on, dir or resume: drop them")
	}
	return nil
}

// ValidateSeen refuses values that no key of the contract would be compared with. It needs the contract with its kind.
func (s Spec) ValidateSeen() error {
	for key, value := range s.Seen {
		if !slices.Contains(s.Contract.Depends, key) && !slices.Contains(s.Contract.Requires, key) {
			return Refuse(fmt.Errorf("seen has the key %.60q, which is in neither depends nor requires: add it to one, or drop it", key))
		}
		if len(value) > MaxValueBytes || !json.Valid(value) {
			return Refuse(fmt.Errorf("the value of %s in seen is not JSON of up to %d bytes: give a version or a hash", key, MaxValueBytes))
		}
	}
	return nil
}
