package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rouse/rouse/envelope"
)

// An apply can overwrite a file that git ignores, or one outside the work tree.
// No tree holds those, so each reading looks at them on the disk.

// planTargets returns the paths that the apply may overwrite, and that the contract does not leave out.
func (j *job) planTargets(scope Scope, stateDir string) []string {
	var targets []string
	for _, path := range scope.Targets {
		path = resolved(path)
		_, ours := under(stateDir, path)
		// A word such as / or .. is seldom meant as a place to write to.
		_, above := under(path, string(j.Root))
		info, err := os.Stat(path)
		if special := err == nil && !info.IsDir() && !info.Mode().IsRegular(); !ours && !above && !special && !isDropping(filepath.Base(path)) {
			targets = appendNew(targets, path)
		}
	}
	return targets
}

// sees reports whether the tree will notice a change to this file, or to the files in this directory.
func (tr *tracker) sees(path string) bool {
	rel, inside := under(string(tr.tree.Root), path)
	return inside && (tr.base.get(rel).kind != absent || tr.walks(path) && !tr.ignoresAllIn(path))
}

// takeTargets adds the paths to the baseline, and returns the files that they hold.
func (j *job) takeTargets(r *report, paths []string) map[string]entry {
	files := map[string]entry{}
	for _, path := range paths {
		if !j.counts(path) || j.Ignore.matches(path) {
			continue
		}
		if err := r.readTarget(path, nil, files); err != nil {
			j.Gaps = append(j.Gaps, envelope.Difference{Code: envelope.TargetTooLarge, Subject: quote(r.relative(path)[0] + "/")})
			continue
		}
		j.Targets = append(j.Targets, text(path))
	}
	j.TargetFiles = encodeEdits(files)
	return files
}

// readTarget reads a file, or the files in a directory. It fails only if those are too many.
func (r *report) readTarget(target string, known, into map[string]entry) error {
	names, err := filesUnder(target)
	var h hasher
	for _, name := range names {
		path := join(target, name)
		if r.job.isOutput(path, true) || r.job.Ignore.matches(path) {
			continue
		}
		if e, err := h.read(path, known[path]); unlessGone(err) != nil {
			r.unreadable[path] = err
		} else if e.kind != absent {
			into[path] = e
		}
	}
	return err
}

// compareTargets adds how the targets differ from the baseline.
func (r *report) compareTargets() error {
	was, err := decodeEdits(r.job.TargetFiles)
	if err != nil {
		return fmt.Errorf("cannot read the baseline: %w", err)
	}
	now := map[string]entry{}
	for _, target := range r.job.Targets {
		if err := r.readTarget(string(target), was, now); errors.Is(err, errTooMany) {
			r.unreadable[string(target)] = err
		}
	}
	for _, path := range (view{&manifest{}, was}).diff(view{&manifest{}, now}) {
		r.compare(path, was[path], now[path])
	}
	return nil
}
