package envelope

import (
	"bytes"
	"encoding/json"
)

// Kind names the source that reads a facet.
type Kind string

// The built-in kinds. A host may add its own.
const (
	Workspace    Kind = "workspace"    // the files that the job could read
	Key          Kind = "key"          // one session key
	Probe        Kind = "probe"        // a command's output
	Condition    Kind = "condition"    // a command that must keep succeeding
	Latest       Kind = "latest"       // the newest task with the same key
	Conversation Kind = "conversation" // the conversation that asked
	Age          Kind = "age"          // whether the age limit has passed
	Branch       Kind = "branch"       // the checked-out git branch
	Prompt       Kind = "prompt"       // how often the human has prompted
	Target       Kind = "target"       // the last task applied to the same target
	Pushed       Kind = "pushed"       // the newest push to the branch whose CI the job waits for
)

// Facet is one part of the state that made a request mean what it meant.
type Facet struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"`
	// Index is the facet's place in the contract's list of its kind. It finds
	// the real command when Name has been masked.
	Index int `json:"index,omitempty"`
	// OnChange is the verdict that a change gives: Advisory or Discard.
	OnChange Class `json:"on_change"`
	// Declared is set when the caller asked for the facet by name.
	Declared bool `json:"declared,omitempty"`
	// Baseline is the facet as it was at dispatch.
	Baseline Reading `json:"baseline,omitzero"`
}

// Reading is the state of a facet at one moment.
type Reading struct {
	Digest Digest `json:"digest,omitempty"`
	// Label is a short form of the state, for the words of a reason.
	Label string `json:"label,omitempty"`
	// Differences say how the state differs from the baseline, if the source can tell.
	Differences []Difference `json:"differences,omitempty"`
	// Details do the same in a host's own words, one sentence each.
	Details []string `json:"details,omitempty"`
	// Notes are differences that do not count, and that the verdict should mention.
	Notes []Difference `json:"notes,omitempty"`
	// Covers says what the source looks at, if that is not simply the facet, and
	// Gaps what it leaves out that the result may depend on. Only a baseline's are used.
	Covers []Check      `json:"covers,omitempty"`
	Gaps   []Difference `json:"gaps,omitempty"`
	// Doubt says why the state is not known. It always gives Advisory.
	Doubt string `json:"doubt,omitempty"`
	// Temporary says that the doubt comes from an outage, and that a later reading may be free of it.
	Temporary bool `json:"-"`
	// Value is the whole state, for an applier that compares and sets. It never
	// leaves the process that read it.
	Value string `json:"-"`
}

// Unset is the digest of a key that has no value. No value hashes to it.
const Unset Digest = "unset"

// Of returns the reading of a facet whose state is this value.
func Of(value string) Reading {
	return Reading{Digest: SumValue(value), Label: value, Value: value}
}

// OfJSON is Of for a JSON value. A string stands for its text, so that it equals a key that was set to that text.
func OfJSON(value json.RawMessage) Reading {
	var text *string
	if json.Unmarshal(value, &text) != nil || text == nil {
		text = new(string(bytes.TrimSpace(value)))
	}
	return Of(*text)
}

// Holds returns the reading of a Condition or Age facet.
func Holds(ok bool) Reading {
	if ok {
		return Reading{Digest: "true"}
	}
	return Reading{Digest: "false"}
}

// Envelope is the list of facets of one task.
type Envelope []Facet

// Guards reports whether the envelope can see a change to what a result is
// about. The facets that every apply gets do not count.
func (e Envelope) Guards() bool {
	for _, facet := range e {
		if facet.Declared || facet.Kind == Workspace {
			return true
		}
	}
	return false
}
