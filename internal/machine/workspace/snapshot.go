package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/inputs"
	"github.com/rouse/rouse/task"
)

// Snapshot takes the task's baseline, stores it and starts tracking. A second
// call returns the first baseline. If the job has no git work tree, and there is no Watch,
// the error is task.ErrAbsent.
func (s *Source) Snapshot(ctx context.Context, scope Scope) (envelope.Reading, error) {
	return s.within(ctx, scope.Task, func(work context.Context) (envelope.Reading, error) {
		j, err := s.load(scope.Task)
		if errors.Is(err, os.ErrNotExist) {
			j, err = s.snapshot(ctx, work, scope)
		}
		if err != nil {
			return envelope.Reading{}, err
		}
		return envelope.Reading{Digest: j.Digest, Doubt: j.Doubt, Covers: j.Covers, Gaps: j.Gaps}, nil
	})
}

// snapshot keeps nothing if the caller has given up.
func (s *Source) snapshot(caller, ctx context.Context, scope Scope) (*job, error) {
	j := newJob()
	err := s.takeBaseline(ctx, scope, j)
	if err == nil {
		err = caller.Err()
	}
	if err == nil {
		err = writeLine(s.store.journal(scope.Task), os.O_CREATE|os.O_EXCL, j.baseline)
	}
	if err != nil {
		s.detach(j)
		_ = s.store.remove(scope.Task, j.Parts) // The first failure is the one to tell.
		return nil, err
	}
	j.mu.Lock()
	j.journal = s.store.journal(scope.Task)
	j.mu.Unlock()
	s.keep(scope.Task, j)
	return j, nil
}

func (s *Source) takeBaseline(ctx context.Context, scope Scope, j *job) error {
	wanted, where, err := j.plan(ctx, scope)
	if err != nil {
		return err
	}
	r, err := j.newReport()
	if err != nil {
		return err
	}
	// The output of the jobs that are running need not be read for the baseline.
	for _, other := range s.tracked() {
		if other.running() {
			j.runsBeside(other)
		}
	}
	var targets, ignoredDirs []string
	if len(j.Watch) == 0 {
		targets, j.Gaps = j.planTargets(scope, s.pool.stateDir), where.gaps
	}
	// take adds a tree to the baseline, and strikes out the patterns found in it.
	take := func(at place) error {
		tr := &tracker{job: j, tree: s.pool.get(s.ctx, at, j.env())}
		j.trackers = append(j.trackers, tr)
		return tr.synced(ctx, r.asked, false, func() error {
			tr.base, tr.linked = tr.tree.freeze(), tr.tree.readLinked()
			id, err := s.store.hold(scope.Task, tr.base.base)
			if err != nil {
				return fmt.Errorf("cannot store the baseline: %w", err)
			}
			j.Parts = append(j.Parts, part{at, id, encodeEdits(tr.base.edits), encodeEdits(tr.linked)})
			maps.DeleteFunc(wanted, func(p pattern, _ string) bool { return (at.usesGit() || p == at.Only) && tr.holds(p) })
			targets = slices.DeleteFunc(targets, tr.sees)
			maps.DeleteFunc(where.named, func(root string, _ []string) bool { return tr.walks(root) })
			for _, dir := range where.dirs {
				if root, _ := findRoot(dir); len(j.Watch) == 0 && root == string(at.Root) && tr.ignoresAllIn(dir) && j.counts(dir) && !j.Ignore.matches(dir) {
					ignoredDirs = append(ignoredDirs, dir)
				}
			}
			if scope.Narrow != nil && at.usesGit() {
				j.Ignored, j.Started = tr.tree.ignoredAtDispatch(), r.asked
			}
			tr.attach()
			tr.doubts(r)
			return nil
		})
	}
	for _, root := range where.roots {
		if len(j.Watch) == 0 || j.Watch.reaches(root) {
			if err := take(place{Root: text(root)}); err != nil {
				return err
			}
		}
	}
	for _, root := range where.namedRoots(ctx, j) {
		if err := take(place{Root: text(root)}); err != nil {
			return err
		}
	}
	// What git does not list is read straight from the disk.
	for _, p := range j.Watch {
		_, inside := under(string(j.Root), string(p.Base))
		if _, left := wanted[p]; left || !inside {
			if err := take(p.place()); err != nil {
				return err
			}
		}
		if arg, left := wanted[p]; left && r.doubt() == "" {
			return task.Refuse(fmt.Errorf("--watch %q matches no file in %s: check the spelling, and use ** to match at any depth", arg, quote(scope.Dir)))
		}
	}
	for _, dir := range ignoredDirs {
		if scope.Applies {
			targets = appendNew(targets, dir)
		} else {
			// It is often a build directory, whose files the job itself writes.
			j.Gaps = append(j.Gaps, envelope.Difference{Code: envelope.DirectoryIgnored, Subject: quote(r.relative(dir)[0] + "/")})
		}
	}
	j.Covers = j.covers(r, scope.Watch, j.takeTargets(r, targets))
	if scope.Narrow != nil && len(j.Parts) == 1 && len(j.Gaps) == 0 {
		j.Plan = inputs.NewPlan(*scope.Narrow, scope.Env, string(j.Root))
	}
	if scope.Check {
		j.Setting = settingOf(ctx, scope.Env, j.Parts)
	}
	j.Digest, j.Doubt = envelope.Sum(fmt.Append(nil, j.Parts, j.Watch)), r.doubt()
	return nil
}

// plan fills in the scope. It returns the Watch patterns, each with the words
// that it came from.
func (j *job) plan(ctx context.Context, scope Scope) (wanted map[pattern]string, where site, err error) {
	dir, err := realPath(scope.Dir)
	if err != nil {
		return nil, where, fmt.Errorf("cannot find the task's directory: %w", err)
	}
	for _, entry := range gitEnv(scope.Env) {
		j.Env = append(j.Env, text(entry))
	}
	if where, err = locate(scope, dir); err != nil {
		return nil, where, err
	}
	if len(where.roots) == 0 {
		where.roots, where.named = where.namedRoots(ctx, j), nil
	}
	root := dir
	if len(where.roots) > 0 {
		root = where.roots[0]
	} else if len(scope.Watch) == 0 {
		return nil, where, task.ErrAbsent
	}
	j.Root, wanted = text(root), map[pattern]string{}
	for _, arg := range scope.Watch {
		patterns, err := parsePattern("--watch", dir, arg)
		if err != nil {
			return nil, where, err
		}
		for _, p := range patterns {
			// A link above the root, such as /tmp on macOS, is only the way there.
			target, _ := realPath(string(p.Base))
			if _, above := under(target, root); above && target != "" && target != string(p.Base) {
				continue
			}
			if _, known := wanted[p]; !known {
				j.Watch, wanted[p] = append(j.Watch, p), arg
			}
		}
	}
	var errs [4]error
	j.Output, errs[0] = parsePatterns("--output", dir, scope.Output)
	j.Ignore, errs[1] = parsePatterns("--ignore", dir, scope.Ignore)
	j.Writes, errs[2] = parsePatterns("writes", dir, scope.Writes)
	j.MayWrite, errs[3] = parsePatterns("may_write", dir, scope.MayWrite)
	j.Named = namedIn(slices.Concat(j.Output, j.Writes))
	if j.IgnoreProse = scope.IgnoreProse; j.IgnoreProse {
		j.Mentioned = mentionsInCall(scope.Command, scope.Env)
	}
	return wanted, where, cmp.Or(errs[:]...)
}

// placeholders keep a directory in git whose real files git ignores.
var placeholders = []string{".gitkeep", ".keep", ".gitignore", "README", "README.md"}

// holds reports whether the baseline has a file that the pattern matches. In
// git, a placeholder does not count unless the pattern names it.
func (tr *tracker) holds(p pattern) bool {
	for path := range tr.base.paths(func(dir string) bool { return p.reaches(tr.tree.abs(dir)) }) {
		_, name := split(path)
		if abs := tr.tree.abs(path); p.matches(abs) && (!tr.tree.usesGit() || !slices.Contains(placeholders, name) || !p.matches(filepath.Dir(abs))) {
			return true
		}
	}
	return false
}
