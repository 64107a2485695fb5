package workspace

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/envelope"
)

// A formatter rewrites the very files that people edit, and nothing tells who
// wrote a file. So such a change is taken for the job's only if the content
// shows it to be one that the job would make.

// maxUnstagedBytes bounds what a snapshot reads of the files that git has no copy of.
const maxUnstagedBytes = 32 << 20

// rewrite is a task.Rewrite, resolved for one task.
type rewrite struct {
	Files     patterns
	MayChange string `json:",omitempty"`

	compile sync.Once
	free    *regexp.Regexp
}

func planRewrites(dir string, scope Scope) (rewrites []*rewrite, err error) {
	packages := packagesIn(scope.Command)
	for _, given := range scope.Rewrites {
		files, err := parsePattern("rewrites", dir, given.Files)
		if err != nil {
			return nil, err
		}
		rewrites = append(rewrites, &rewrite{Files: files, MayChange: given.Expression(packages)})
	}
	return rewrites, nil
}

var packageName = regexp.MustCompile(`^(@[\w.-]+/)?\w[\w.-]*`)

// packagesIn returns the names of the packages that a command's words may stand
// for, as "lodash@4", "httpx[http2]>=0.27" and "../lib/core" do.
func packagesIn(words []string) (names []string) {
	for _, word := range words {
		if strings.HasPrefix(word, ".") || path.IsAbs(word) {
			word = path.Base(word)
		}
		if name := packageName.FindString(word); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (w *rewrite) substanceOf(content []byte) substance {
	w.compile.Do(func() {
		if w.MayChange != "" {
			// The contract was checked. If it fails all the same, nothing but layout may change.
			w.free, _ = regexp.Compile(w.MayChange)
		}
	})
	return substanceOf(content, w.free)
}

// rewriteOf returns the rule for a file, by its absolute path, or nil.
func (j *job) rewriteOf(path string) *rewrite {
	if i := slices.IndexFunc(j.Rewrites, func(w *rewrite) bool { return w.Files.matches(path) }); i >= 0 {
		return j.Rewrites[i]
	}
	return nil
}

// substanceAt reads a file, and reports whether it still held what e says.
func (w *rewrite) substanceAt(path string, e entry) (substance, bool) {
	if e.size > smallFileBytes {
		return 0, false
	}
	data, err := content(path, e)
	if err != nil || !e.hashed() || !e.sharesID(identified(e, data)) {
		return 0, false
	}
	return w.substanceOf(data), true
}

// keepUnstaged adds to the baseline the substance of each file that the job may
// rewrite, and whose present content git could not give back later.
func (tr *tracker) keepUnstaged() {
	if len(tr.job.Rewrites) == 0 {
		return
	}
	var spent int64
	for path := range tr.base.paths(func(string) bool { return true }) {
		e := tr.base.get(path)
		if tr.tree.isStaged(path, e) {
			continue
		}
		abs := tr.tree.abs(path)
		if rule := tr.job.rewriteOf(abs); rule != nil && spent < maxUnstagedBytes {
			if s, ok := rule.substanceAt(abs, e); ok {
				tr.job.Unstaged[text(abs)], spent = s, spent+e.size
			}
		}
	}
}

// isStaged reports whether git's index names the content that e stands for.
func (t *tree) isStaged(path string, e entry) bool {
	r := t.repoOf(path)
	if r == nil {
		return false
	}
	staged, _ := r.index.files.get(path)
	return e.hashed() && staged.id == e.id
}

// claimRewrites takes the changes that the job would make for its output, and
// marks the other changes of its run to the same files.
func (tr *tracker) claimRewrites(ctx context.Context, r *report) error {
	var paths []string
	for abs, c := range r.changes {
		path, inside := under(string(tr.tree.Root), abs)
		if inside && c.code == envelope.FileChanged && c.now.kind == tr.base.get(path).kind && r.duringRun(c.now.stamp) && tr.job.rewriteOf(abs) != nil {
			paths, r.changes[abs] = append(paths, path), change{envelope.FileRewritten, c.now}
		}
	}
	if r.settled {
		return nil
	}
	return tr.eachSubstanceBefore(ctx, paths, func(path string, before substance) {
		abs := tr.tree.abs(path)
		now := r.changes[abs].now
		if after, ok := tr.job.rewriteOf(abs).substanceAt(abs, now); ok && after == before {
			r.wrote[abs] = now
			delete(r.changes, abs)
		}
	})
}

// eachSubstanceBefore calls found with what each file said at the baseline, where that can be known.
func (tr *tracker) eachSubstanceBefore(ctx context.Context, paths []string, found func(path string, before substance)) error {
	inGit := map[*repo][]string{}
	for _, path := range paths {
		before, kept := tr.job.Unstaged[text(tr.tree.abs(path))]
		if was, repo := tr.base.get(path), tr.tree.repoOf(path); kept {
			found(path, before)
		} else if repo != nil && was.hashed() && was.size <= smallFileBytes {
			inGit[repo] = append(inGit[repo], path)
		}
	}
	// A batch is held in memory whole.
	const filesInBatch = 256
	for repo, paths := range inGit {
		for batch := range slices.Chunk(paths, filesInBatch) {
			ids := make([]blobID, len(batch))
			for i, path := range batch {
				ids[i] = tr.base.get(path).id
			}
			blobs, err := repo.blobs(ctx, ids)
			if err != nil {
				return fmt.Errorf("cannot read what the rewritten files held: %w", err)
			}
			for i, path := range batch {
				if blob, ok := blobs[ids[i]]; ok {
					found(path, tr.job.rewriteOf(tr.tree.abs(path)).substanceOf([]byte(blob)))
				}
			}
		}
	}
	return nil
}
