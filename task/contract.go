package task

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/envelope"
)

// Contract says which state a task depends on.
type Contract struct {
	// Kind is the named contract that this one was built from.
	Kind string `json:"kind,omitempty"`
	// Matched is set when the command picked the kind, and the caller named none.
	Matched bool `json:"matched,omitempty"`
	// Check says that the job only passes judgement on the files, as a test, a linter,
	// a type checker or a build does. Its result on newer files replaces an older one.
	Check bool `json:"check,omitempty"`
	// Refresh has a check run again when its result is stale. Only a task from starter can have it.
	Refresh bool `json:"refresh,omitempty"`
	// CI says that the job waits for the CI of a pushed commit. A newer push of its branch gives
	// advisory. To run such a check again would not test newer files.
	CI bool `json:"ci,omitempty"`
	// Push is the push that `starter ci` waits for. A newer one gives discard.
	Push envelope.Push `json:"push,omitempty"`
	// Watch narrows the workspace to these globs, relative to the task's directory.
	Watch []string `json:"watch,omitempty"`
	// Output leaves these globs out of the workspace.
	Output []string `json:"output,omitempty"`
	// Ignore lists globs whose changes the verdict names, and does not count.
	Ignore []string `json:"ignore,omitempty"`
	// IgnoreProse ignores prose and housekeeping files that no code mentions. See Spec.IgnoresProse.
	IgnoreProse bool `json:"ignore_prose,omitempty"`
	// Writes lists globs that only the job writes. A change to them is the job's
	// output until the job ends, and counts after that.
	Writes []string `json:"writes,omitempty"`
	// MayWrite lists globs that the job may write, and people too. A change to them counts,
	// and the verdict says that it is probably the job's if it came before the job's end.
	MayWrite    []string `json:"may_write,omitempty"`
	NoWorkspace bool     `json:"no_workspace,omitempty"`
	// Depends lists session keys whose change gives advisory.
	Depends []string `json:"depends,omitempty"`
	// Requires lists session keys whose change gives discard.
	Requires []string `json:"requires,omitempty"`
	// Probes lists commands; a change in their output gives advisory.
	Probes []string `json:"probe,omitempty"`
	// OnlyIf lists conditions; a silent exit 1 gives discard.
	OnlyIf []string `json:"only_if,omitempty"`
	// Key makes a newer task with the same key discard this one.
	Key    string   `json:"key,omitempty"`
	MaxAge Duration `json:"max_age,omitempty"`
}

// DoctorKind is the built-in kind of a self-test's tasks. They count in no statistics.
const DoctorKind = "doctor"

// NoKind is the built-in kind that adds nothing. It keeps the command from picking another.
const NoKind = "none"

// IgnoresProse reports whether the contract's IgnoreProse holds. The rule is a
// guess, so an apply must not rest on it, and it yields to files that are watched by name.
func (s Spec) IgnoresProse() bool {
	return s.Contract.IgnoreProse && s.Delivery.Apply == "" && len(s.Contract.Watch) == 0
}

// Over returns c laid over a kind's contract: lists add up, and where the two
// disagree, c wins.
func (c Contract) Over(kind Contract) Contract {
	if c.NoWorkspace {
		kind.Watch = nil
	}
	return Contract{
		Kind:        strings.ToLower(c.Kind),
		Matched:     c.Matched,
		Check:       c.Check || kind.Check,
		Refresh:     c.Refresh || kind.Refresh,
		CI:          c.CI || kind.CI,
		Push:        c.Push,
		Watch:       union(kind.Watch, c.Watch),
		Output:      union(kind.Output, c.Output),
		Ignore:      union(kind.Ignore, c.Ignore),
		IgnoreProse: c.IgnoreProse || kind.IgnoreProse,
		Writes:      union(kind.Writes, c.Writes),
		MayWrite:    union(kind.MayWrite, c.MayWrite),
		NoWorkspace: c.NoWorkspace || (kind.NoWorkspace && len(c.Watch) == 0),
		Depends:     union(without(kind.Depends, c.Requires), c.Depends),
		Requires:    union(without(kind.Requires, c.Depends), c.Requires),
		Probes:      union(kind.Probes, c.Probes),
		OnlyIf:      union(kind.OnlyIf, c.OnlyIf),
		Key:         cmp.Or(c.Key, kind.Key),
		MaxAge:      cmp.Or(c.MaxAge, kind.MaxAge),
	}
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

func union[Item comparable](first, second []Item) []Item {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Facets lists the facets that the spec asks for, with no baseline yet. Those
// of its targets come later, since they depend on the values of its keys.
func (s Spec) Facets() envelope.Envelope {
	var facets envelope.Envelope
	declare := func(kind envelope.Kind, onChange envelope.Class, names ...string) {
		for i, name := range names {
			facets = append(facets, envelope.Facet{Kind: kind, Name: name, Index: i, OnChange: onChange, Declared: true})
		}
	}
	imply := func(kind envelope.Kind, wanted bool) {
		if wanted {
			facets = append(facets, envelope.Facet{Kind: kind, OnChange: envelope.Advisory})
		}
	}
	c, applies := s.Contract, s.Delivery.Apply != ""
	if len(c.Watch) > 0 {
		declare(envelope.Workspace, envelope.Advisory, "")
	}
	imply(envelope.Workspace, len(c.Watch) == 0 && !c.NoWorkspace && !s.AtApp())
	declare(envelope.Key, envelope.Advisory, c.Depends...)
	declare(envelope.Key, envelope.Discard, c.Requires...)
	declare(envelope.Probe, envelope.Advisory, c.Probes...)
	declare(envelope.Condition, envelope.Discard, c.OnlyIf...)
	if c.Key != "" {
		declare(envelope.Latest, envelope.Discard, c.Key)
	}
	if c.Push != "" {
		declare(envelope.Pushed, envelope.Discard, "")
	}
	imply(envelope.Pushed, c.CI && c.Push == "")
	if c.MaxAge > 0 {
		declare(envelope.Age, envelope.Advisory, c.MaxAge.String())
	}
	imply(envelope.Conversation, s.Session != "")
	imply(envelope.Branch, applies && !s.AtApp())
	// A person who prompts a coding agent may have changed their mind. In a product, people chat while a job runs.
	imply(envelope.Prompt, applies && s.Session != "" && !s.ForProduct())
	return facets
}

// Targets names what the task's apply writes to: the target given, else each
// declared key's value, else the session, else the directory. Two tasks that
// share any one of them do not overwrite each other. Two owners share none.
func (t Task) Targets() []string {
	targets := t.targetsOfOwner()
	if t.Owner != "" {
		for i, target := range targets {
			targets[i] = t.Owner.TargetPrefix() + target
		}
	}
	return targets
}

// TargetPrefix starts the name of each of the owner's targets, and of nobody else's.
func (o Owner) TargetPrefix() string { return "owner:" + strconv.Quote(string(o)) }

// WatchedTargets returns the targets to which another task's apply counts as a change. The applies
// of an app only take turns, unless they name a target, since the app's own state shows what they wrote.
func (t Task) WatchedTargets() []string {
	if t.AtApp() && t.Delivery.Target == "" {
		return nil
	}
	return t.Targets()
}

func (t Task) targetsOfOwner() []string {
	if t.Delivery.Apply == "" {
		return nil
	}
	if t.Delivery.Target != "" {
		return []string{valueTarget(envelope.SumValue(t.Delivery.Target))}
	}
	if t.AtApp() {
		return []string{App}
	}
	var targets []string
	for _, facet := range t.Envelope {
		if facet.Kind == envelope.Key {
			targets = append(targets, valueTarget(facet.Baseline.Digest))
		}
	}
	if len(targets) == 0 {
		return []string{t.Scope()}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func valueTarget(digest envelope.Digest) string { return "value:" + string(digest) }

// Scope is where a task competes with others: its session, or its directory without one.
func (s Spec) Scope() string {
	if s.Session != "" {
		return "session:" + string(s.Session)
	}
	return "dir:" + s.Dir
}

// AppliesOverHTTP reports whether Apply is an address, not a shell line.
func (d Delivery) AppliesOverHTTP() bool {
	return strings.HasPrefix(d.Apply, "http://") || strings.HasPrefix(d.Apply, "https://")
}

// IsRerunOf reports whether two tasks run the same check in the same place, for the same session.
// An older task with an apply has more to give than its result, so nothing reruns it.
func (s Spec) IsRerunOf(older Spec) bool {
	return s.IsSessionCheck() && older.IsSessionCheck() && older.Delivery.Apply == "" &&
		s.Session == older.Session && s.Owner == older.Owner && s.Dir == older.Dir && s.On == older.On &&
		s.Shell == older.Shell && slices.Equal(s.Argv, older.Argv) && slices.Equal(s.Env, older.Env)
}

// IsSessionCheck reports whether the job is a check that a session started. A
// process that was adopted by its ID is none, since its environment is not known.
func (s Spec) IsSessionCheck() bool {
	return s.Contract.Check && s.Session != "" && len(s.Argv) > 0 && (s.Adopted == nil || s.Followed() != nil)
}
