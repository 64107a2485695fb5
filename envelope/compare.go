package envelope

import (
	"cmp"
	"fmt"
)

// Change is one difference between dispatch and now.
type Change struct {
	Kind   Kind   `json:"kind,omitempty"`
	Name   string `json:"name,omitempty"`
	Class  Class  `json:"class"`
	Reason string `json:"reason"`
	Before Digest `json:"before,omitempty"`
	After  Digest `json:"after,omitempty"`
	// Doubt marks a change that is not known, only not ruled out. No classifier
	// can clear it.
	Doubt bool `json:"doubt,omitempty"`
}

// Delta is every change to an envelope.
type Delta []Change

// Doubt returns the change that stands for something that could not be checked.
func Doubt(reason string) Change {
	return Change{Class: Advisory, Reason: reason, Doubt: true}
}

// Compare lists what differs from the baseline. readings[i] belongs to e[i].
func Compare(e Envelope, readings []Reading) Delta {
	var delta Delta
	for i, facet := range e {
		var now Reading
		if i < len(readings) {
			now = readings[i]
		}
		delta = append(delta, facet.compare(now)...)
	}
	return delta
}

func (f Facet) compare(now Reading) Delta {
	var delta Delta
	doubt := cmp.Or(f.Baseline.Doubt, now.Doubt)
	known := f.Baseline.Digest != "" && now.Digest != ""
	if known && now.Digest != f.Baseline.Digest {
		for _, reason := range f.reasons(now) {
			change := Change{Kind: f.Kind, Name: f.Name, Class: Advisory, Reason: reason, Before: f.Baseline.Digest, After: now.Digest}
			// Throwing a result away takes certainty.
			if f.OnChange == Discard && doubt == "" {
				change.Class = Discard
			}
			delta = append(delta, change)
		}
	}
	if doubt != "" || !known {
		change := Doubt(fmt.Sprintf("could not check %s: %s", f, cmp.Or(doubt, "it was not read")))
		change.Kind, change.Name = f.Kind, f.Name
		delta = append(delta, change)
	}
	return delta
}
