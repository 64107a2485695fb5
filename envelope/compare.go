package envelope

import (
	"cmp"
	"fmt"
)

// Change is one difference between dispatch and now.
type Change struct {
	// ID is the same for as long as the same thing is in the same changed state.
	ID ChangeID `json:"id,omitempty"`
	// Kind and Name are those of the facet that changed.
	Kind    Kind       `json:"kind,omitempty"`
	Name    string     `json:"name,omitempty"`
	Code    ReasonCode `json:"code,omitempty"`
	Subject string     `json:"subject,omitempty"`
	Class   Class      `json:"class"`
	// Reason is the change in words, for a person.
	Reason string `json:"reason"`
	Before Digest `json:"before,omitempty"`
	After  Digest `json:"after,omitempty"`
	// Doubt marks a change that is not known, only not ruled out. No classifier
	// can clear it.
	Doubt bool `json:"doubt,omitempty"`
	// Temporary marks a doubt that comes from an outage, and that a later reading may be free of.
	Temporary bool `json:"temporary,omitempty"`
	// Note marks something that a verdict mentions and that does not count.
	Note bool `json:"note,omitempty"`
}

// ChangeID identifies a change, so that an acceptance can name what was seen.
type ChangeID string

// Delta is every change to an envelope.
type Delta []Change

// NewChange returns an advisory change that belongs to no facet.
func NewChange(code ReasonCode, reason string) Change {
	return Facet{}.change(Difference{Code: code, State: Digest(reason)}, reason)
}

// Doubt returns the change that stands for something that could not be checked.
func Doubt(reason string) Change {
	change := NewChange(Unchecked, reason)
	change.Doubt = true
	return change
}

func (f Facet) change(d Difference, reason string) Change {
	const idLength = 16
	id := Sum(fmt.Appendf(nil, "%q %q %q %q %d %q", f.Kind, f.Name, d.Code, d.Subject, d.Count, d.State))[:idLength]
	return Change{ID: ChangeID(id), Kind: f.Kind, Name: f.Name, Code: d.Code, Subject: d.Subject, Class: Advisory, Reason: reason}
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
		for _, change := range f.changes(now) {
			change.Before, change.After = f.Baseline.Digest, now.Digest
			// Throwing a result away takes certainty.
			if (f.OnChange == Discard || change.Code == Rerun) && doubt == "" {
				change.Class = Discard
			}
			delta = append(delta, change)
		}
	}
	if doubt != "" || !known {
		change := Doubt(fmt.Sprintf("could not check %s: %s", f, cmp.Or(doubt, "it was not read")))
		change.Kind, change.Name, change.Temporary = f.Kind, f.Name, now.Temporary && f.Baseline.Doubt == ""
		delta = append(delta, change)
	}
	for _, gap := range f.Baseline.Gaps {
		delta = append(delta, f.note(gap, gap.GapWords()))
	}
	for _, note := range now.Notes {
		delta = append(delta, f.note(note, note.String()))
	}
	return delta
}

func (f Facet) note(d Difference, words string) Change {
	change := f.change(d, words)
	change.Class, change.Note = Applicable, true
	return change
}

func (f Facet) changes(now Reading) Delta {
	var delta Delta
	for _, difference := range now.Differences {
		delta = append(delta, f.change(difference, difference.String()))
	}
	for _, detail := range now.Details {
		delta = append(delta, f.change(Difference{Code: Described, Subject: detail, State: now.Digest}, detail))
	}
	if delta == nil {
		delta = Delta{f.change(f.describe(now))}
	}
	return delta
}
