package envelope

import (
	"slices"
	"time"
)

// Class says what may be done with a result.
type Class string

// The classes, from best to worst.
const (
	Applicable Class = "applicable" // nothing that matters has changed
	Advisory   Class = "advisory"   // it may no longer fit; a person or agent decides
	Discard    Class = "discard"    // the reason for the task is gone
)

// Valid reports whether c is one of the three classes.
func (c Class) Valid() bool { return c == Applicable || c == Advisory || c == Discard }

// Verdict is a class with its reasons.
type Verdict struct {
	Class Class `json:"class"`
	// Reasons are the words of the changes that count, worst first.
	Reasons []string `json:"reasons"`
	// Changes are all that was found, with the class that each was given.
	Changes Delta `json:"changes,omitempty"`
	// Checked is what the gate looked at. It is empty if that was nothing that the
	// result could depend on, and absent from a verdict of a release up to 0.2.0.
	Checked []Check `json:"checked,omitzero"`
	// AsOf is when the verdict was true.
	AsOf time.Time `json:"as_of,omitzero"`
	// NotRechecked names the facets that a later reading could not check again.
	// The verdict is then as of the earlier time for those, and as of now for the rest.
	NotRechecked []string `json:"not_rechecked,omitempty"`
}

// Equal reports whether two verdicts tell a person the same.
func (v Verdict) Equal(other Verdict) bool {
	return v.Class == other.Class && slices.Equal(v.Reasons, other.Reasons)
}

// Notes lists, in words, what the verdict mentions without counting it, and Checked does not say.
func (v Verdict) Notes() []string {
	var notes []string
	for _, change := range v.Changes {
		if change.Note && change.Code != OnlyInputs {
			notes = append(notes, change.Reason)
		}
	}
	return notes
}

// Find returns the first change with this code.
func (d Delta) Find(code ReasonCode) (Change, bool) {
	for _, change := range d {
		if change.Code == code {
			return change, true
		}
	}
	return Change{}, false
}

// Classify gives the verdict on a delta: the worst change wins, and the reasons
// come worst first.
func Classify(delta Delta) Verdict {
	verdict := Verdict{Class: Applicable, Reasons: []string{}}
	for _, class := range []Class{Discard, Advisory} {
		for _, change := range delta {
			if change.effect() != class {
				continue
			}
			if verdict.Class == Applicable {
				verdict.Class = class
			}
			if !slices.Contains(verdict.Reasons, change.Reason) {
				verdict.Reasons = append(verdict.Reasons, change.Reason)
			}
		}
	}
	for _, change := range delta {
		// The digests are long, and a verdict travels with every step.
		change.Before, change.After = "", ""
		verdict.Changes = append(verdict.Changes, change)
	}
	return verdict
}

func (c Change) effect() Class {
	if c.Doubt || !c.Class.Valid() {
		return Advisory
	}
	return c.Class
}

func (c Change) debatable() bool { return c.Class == Advisory && !c.Doubt }

// Debatable returns the changes that a kind's classifier may rule on: the
// advisory ones that are known for sure.
func (d Delta) Debatable() Delta {
	return slices.DeleteFunc(slices.Clone(d), func(c Change) bool { return !c.debatable() })
}

// Ruled returns the delta with a classifier's ruling on its debatable changes.
func (d Delta) Ruled(ruling Verdict) Delta {
	ruled := slices.Clone(d)
	for i, change := range ruled {
		if change.debatable() {
			ruled[i].Class = ruling.Class
		}
	}
	for _, reason := range ruling.Reasons {
		change := NewChange(Described, reason)
		change.Class = ruling.Class
		ruled = append(ruled, change)
	}
	return ruled
}
