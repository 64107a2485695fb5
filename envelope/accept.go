package envelope

import (
	"fmt"
	"slices"
)

// Acceptance is what a person saw, and chose to apply a result in spite of.
type Acceptance struct {
	// Changes are the IDs of the changes that were seen. Each covers one state of its subject, so
	// a second edit to a file is not covered. An empty list covers no change. With no list at
	// all, an accept covers the changes in the first notice that asked for a decision.
	Changes []ChangeID `json:"changes,omitzero"`
	// AnyProbe also covers whatever the probes give at the moment of the apply. A result
	// that rests on a clock or a counter cannot be accepted in any other way.
	AnyProbe bool `json:"any_probe,omitempty"`
}

// Acceptance returns the acceptance of all that the verdict says, and of nothing else.
func (v Verdict) Acceptance() Acceptance {
	ids := []ChangeID{}
	for _, change := range v.counted() {
		ids = append(ids, change.ID)
	}
	return Acceptance{Changes: ids}
}

// ID stands for all of the verdict's changes together, and is short enough for a command line.
// An acceptance that lists it covers exactly this set of changes.
func (v Verdict) ID() ChangeID {
	const length = 10
	ids := Verdict{Changes: v.Uncovered(Acceptance{})}.Acceptance().Changes
	slices.Sort(ids)
	return ChangeID(Sum(fmt.Append(nil, slices.Compact(ids)))[:length])
}

// Uncovered returns the changes that stand in the way of an apply with this acceptance.
// What a target answered is not among them, since only the target can say whether that still holds.
func (v Verdict) Uncovered(accepted Acceptance) Delta {
	if len(accepted.Changes) > 0 && slices.Contains(accepted.Changes, v.ID()) {
		return nil
	}
	return slices.DeleteFunc(v.counted(), func(c Change) bool {
		return c.IsFromTarget() || slices.Contains(accepted.Changes, c.ID) || (accepted.AnyProbe && c.Kind == Probe)
	})
}

// Permits reports whether a result may be applied by a person who has accepted
// this much. With nothing accepted, only an applicable result may.
func (v Verdict) Permits(accepted Acceptance) bool {
	if v.Class != Advisory {
		return v.Class == Applicable
	}
	return len(v.Uncovered(Acceptance{})) > 0 && len(v.Uncovered(accepted)) == 0
}

// IsFromTarget reports whether the change is what came of a try at the apply, which no reading can find again.
func (c Change) IsFromTarget() bool { return c.Code == Conflict || c.Code == TargetAway }

// MayPass reports whether only an outage keeps the result from being applicable.
func (v Verdict) MayPass() bool { return v.MayPermit(Acceptance{}) }

// MayPermit reports whether only an outage keeps the verdict from permitting an apply with this acceptance.
func (v Verdict) MayPermit(accepted Acceptance) bool {
	uncovered := v.Uncovered(accepted)
	return len(uncovered) > 0 && !slices.ContainsFunc(uncovered, func(c Change) bool { return !c.Temporary })
}

func (v Verdict) counted() Delta {
	return slices.DeleteFunc(slices.Clone(v.Changes), func(c Change) bool { return c.effect() == Applicable })
}
