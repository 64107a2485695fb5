package workspace

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/inputs"
)

// This file narrows a check's changes to its inputs, which its toolchain names.

const (
	// maxAsking is how long a toolchain has. It goes on after a reading has stopped waiting, for the next one.
	maxAsking       = 30 * time.Second
	maxAskingAtOnce = 2
)

// answers holds what the toolchains say of one state of a tree, by plan, so that tasks share it.
type answers struct {
	state  string
	byPlan map[string]*answer
}

type answer struct {
	cancel context.CancelFunc
	// done is closed once the rest is set.
	done chan struct{}
	set  *inputs.Set
	at   time.Time
}

// patienceOf gives the toolchain half of a reading's time. The rest is for a second look at the files.
func patienceOf(ctx context.Context) time.Time {
	if deadline, set := ctx.Deadline(); set {
		return time.Now().Add(time.Until(deadline) / 2)
	}
	return time.Now().Add(maxAsking)
}

// await reports whether the answer came in time.
func (a *answer) await(until time.Time) bool {
	if a == nil || time.Now().After(until) {
		return false
	}
	select {
	case <-a.done:
		return true
	case <-time.After(time.Until(until)):
		return false
	}
}

// ask returns the answer for the tree as it is, and starts the asking if nobody has.
func (s *Source) ask(t *tree, plan *inputs.Plan) *answer {
	if state := fmt.Sprint(t.version, t.ignoredFiles.state); t.answers.state != state {
		for _, old := range t.answers.byPlan {
			old.cancel()
		}
		t.answers = answers{state, map[string]*answer{}}
	}
	key := fmt.Sprintf("%#v", *plan)
	if known := t.answers.byPlan[key]; known != nil {
		return known
	}
	files := inputs.Tree{Root: string(t.Root)}
	for path := range t.files.paths(func(string) bool { return true }) {
		if files.Files = append(files.Files, t.abs(path)); t.files.get(path).kind == symlink {
			files.Links = append(files.Links, t.abs(path))
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, maxAsking)
	a := &answer{cancel: cancel, done: make(chan struct{}), set: notInTime(t)}
	t.answers.byPlan[key] = a
	s.work.Go(func() {
		defer close(a.done)
		defer cancel()
		if s.asking.Acquire(ctx, 1) == nil {
			defer s.asking.Release(1)
			a.set = plan.Ask(ctx, files)
		}
		a.at = time.Now()
	})
	return a
}

func notInTime(t *tree) *inputs.Set {
	return inputs.Unknown(string(t.Root), "they were not listed in time")
}

// narrow adds the ignored inputs that were written, and sets aside the changes to files that are no inputs.
// If the toolchain has yet to answer, every file counts, and the report says what to wait for.
func (s *Source) narrow(tr *tracker, r *report) {
	if tr.job.Plan == nil || missing(string(tr.tree.Root)) {
		return
	}
	written := tr.ignoredWrites(r)
	if len(r.changes)+len(r.prose)+len(written) == 0 {
		return
	}
	r.awaited = s.ask(tr.tree, tr.job.Plan)
	set := notInTime(tr.tree)
	select {
	case <-r.awaited.done:
		// Only a look that began after the answer shows that no file changed while the toolchain read.
		if r.asked.After(r.awaited.at) {
			set, r.awaited = r.awaited.set, nil
		}
	default:
	}
	others := maps.Clone(r.changes)
	maps.DeleteFunc(others, func(path string, c change) bool { return c.now.kind == symlink || set.Holds(path, missing(path)) })
	r.addIgnored(set, written, others)
	note := func(code envelope.ReasonCode, words string) {
		r.notes = append(r.notes, envelope.Difference{Code: code, Subject: words})
	}
	switch {
	case set.Failure != "" && len(r.changes) > 0:
		note(envelope.InputsUnknown, set.Failure)
	case set.IsEverything():
	case set.Reach == "":
		r.keepOnlyInputs(set, others)
		if len(r.changes)+len(r.leftOut) > 0 {
			note(envelope.OnlyInputs, set.String())
		}
	case len(others) < len(r.changes):
		// The reasons name the known inputs, and only count the other files.
		r.unnamed = others
	case len(others) > 0:
		note(envelope.NoKnownInput, set.String()+", but "+set.Reach)
	}
	for _, dir := range tr.tree.ignoredFiles.unread {
		if dir = tr.tree.abs(dir); len(r.leftOut) > 0 && set.HoldsIgnored(dir+"/", false, false) && tr.job.counts(dir) {
			note(envelope.IgnoredTooLarge, quote(r.relative(dir)[0]+"/"))
		}
	}
}

// keepOnlyInputs lets the toolchain's answer decide, also on the files that the rule for prose left out.
func (r *report) keepOnlyInputs(set *inputs.Set, others map[string]change) {
	for path := range others {
		r.leftOut[path] = true
		delete(r.changes, path)
	}
	for path, c := range r.prose {
		if set.Holds(path, missing(path)) {
			r.changes[path] = c
			delete(r.leftOut, path)
		}
	}
}

// addIgnored adds the ignored paths that count. Those that are no known input go into others too.
func (r *report) addIgnored(set *inputs.Set, written []ignoredWrite, others map[string]change) {
	// A directory is named only if nothing in it is. It comes before its files, so the list is read backwards.
	explained := map[string]bool{}
	for _, w := range slices.Backward(written) {
		path, gone := strings.TrimSuffix(w.path, "/"), w.code == envelope.FileDeleted
		duringRun := !gone && r.duringRun(w.now.stamp)
		known := set.HoldsIgnored(w.path, gone, false)
		if explained[path] || !known && (duringRun || set.Reach == "" || !set.HoldsIgnored(w.path, gone, true)) {
			continue
		}
		for dir := filepath.Dir(path); !explained[dir]; dir = filepath.Dir(dir) {
			explained[dir] = true
		}
		mayBuild, isOutput := set.Builds(w.path)
		if duringRun && isOutput {
			r.built = append(r.built, path)
			continue
		}
		if r.changes[path], r.probable[path] = w.change, duringRun && mayBuild; !known {
			others[path] = w.change
		}
	}
}
