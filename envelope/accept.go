package envelope

import "slices"

// Acceptance is what a person saw, and chose to apply a result in spite of.
type Acceptance struct {
	// Changes are the changes that were seen. Each covers one state of its
	// subject, so a second edit to a file is not covered.
	Changes []ChangeID `json:"changes,omitempty"`
	// Reasons are the words that were seen, from a caller that has only those.
	Reasons []string `json:"reasons,omitempty"`
}

// Acceptance returns the acceptance of all that the verdict says.
func (v Verdict) Acceptance() Acceptance { return Acceptance{Reasons: v.Reasons}.Against(v) }

// Against replaces each reason that the verdict has with the changes behind it.
func (a Acceptance) Against(shown Verdict) Acceptance {
	exact := Acceptance{Changes: slices.Clone(a.Changes)}
	for _, reason := range a.Reasons {
		known := len(exact.Changes)
		for _, change := range shown.Changes {
			if change.Reason == reason {
				exact.Changes = append(exact.Changes, change.ID)
			}
		}
		if len(exact.Changes) == known {
			exact.Reasons = append(exact.Reasons, reason)
		}
	}
	return exact
}

// Covers reports whether the person has seen this change.
func (a Acceptance) Covers(change Change) bool {
	return slices.Contains(a.Changes, change.ID) || slices.Contains(a.Reasons, change.Reason)
}

// Permits reports whether a result may be applied by a person who has accepted
// this much. With nothing accepted, only an applicable result may.
func (v Verdict) Permits(accepted Acceptance) bool {
	if v.Class != Advisory {
		return v.Class == Applicable
	}
	counted := slices.DeleteFunc(slices.Clone(v.Changes), func(c Change) bool { return c.effect() == Applicable })
	return len(counted) > 0 && !slices.ContainsFunc(counted, func(c Change) bool { return !accepted.Covers(c) })
}
