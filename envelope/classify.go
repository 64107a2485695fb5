package envelope

import "slices"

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

// Verdict is a class with its reasons in words.
type Verdict struct {
	Class   Class    `json:"class"`
	Reasons []string `json:"reasons"`
}

// Equal reports whether two verdicts say the same.
func (v Verdict) Equal(other Verdict) bool {
	return v.Class == other.Class && slices.Equal(v.Reasons, other.Reasons)
}

// Permits reports whether a result may be applied by a person who has accepted
// these reasons. With none accepted, only an applicable result may.
func (v Verdict) Permits(accepted []string) bool {
	if v.Class != Advisory {
		return v.Class == Applicable
	}
	return len(v.Reasons) > 0 && !slices.ContainsFunc(v.Reasons, func(reason string) bool {
		return !slices.Contains(accepted, reason)
	})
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
		ruled = append(ruled, Change{Class: ruling.Class, Reason: reason})
	}
	return ruled
}
