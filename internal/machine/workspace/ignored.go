package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/inputs"
)

// A check may read files that git ignores. Which those are is asked only later, so they
// have no baseline: one has changed if its change time is later than the dispatch.

// A directory with more entries than maxInIgnored is not read, and none is once maxIgnored have been.
const (
	maxInIgnored = 5_000
	maxIgnored   = 50_000
)

// ignoredFiles is one look at the paths that git ignores. Those of directories end in a slash.
type ignoredFiles struct {
	at     time.Time
	paths  []string
	stamps []stamp
	// unread are the directories that were too large.
	unread []string
	// state differs once code has been written or removed.
	state string
}

type ignoredWrite struct {
	// path is absolute, and ends in a slash for a directory.
	path string
	change
}

// isStore reports whether a directory holds installed packages or a cache. Lock files stand for those.
func isStore(dir string) bool {
	return slices.Contains([]string{"node_modules", ".git", ".cache", "cache", ".turbo", ".nx", ".yarn", ".pnpm-store"}, filepath.Base(dir)) ||
		!missing(dir+"/CACHEDIR.TAG") || !missing(dir+"/pyvenv.cfg") || !missing(dir+"/.git")
}

// ignoredAtDispatch lists the outermost ignored paths, by which a later reading can tell that one is gone.
func (t *tree) ignoredAtDispatch() (paths []text) {
	for path := range t.ignored {
		if e, _ := lstat(t.abs(path)); e.kind == directory {
			paths = append(paths, text(path+"/"))
		} else if e.kind != absent {
			paths = append(paths, text(path))
		}
		if len(paths) == maxInIgnored {
			break
		}
	}
	return paths
}

func (t *tree) lookAtIgnored() ignoredFiles {
	look, entries := ignoredFiles{at: time.Now()}, 0
	var state []byte
	for _, top := range slices.Sorted(maps.Keys(t.ignored)) {
		before := entries
		_ = filepath.WalkDir(t.abs(top), func(abs string, d fs.DirEntry, err error) error {
			path, _ := under(string(t.Root), abs)
			switch entries++; {
			case entries > min(before+maxInIgnored, maxIgnored):
				look.unread = append(look.unread, top)
				return fs.SkipAll
			case err != nil, !d.IsDir() && (isDropping(d.Name()) || filepath.Ext(path) == ".log"):
				return nil
			case d.IsDir() && (isDropping(d.Name()) || isStore(abs) || t.isOurs(path)):
				return fs.SkipDir
			}
			now := stampAt(abs)
			if d.IsDir() {
				// Python adds its cache to a directory that it imports from.
				if path += "/"; stampAt(abs+"/__pycache__").ctime >= now.ctime {
					return nil
				}
			}
			if look.paths, look.stamps = append(look.paths, path), append(look.stamps, now); inputs.IsCode(path) {
				state = fmt.Append(state, path, now.ctime)
			}
			return nil
		})
	}
	look.state = string(envelope.Sum(state))
	return look
}

// ignoredWrites returns the ignored paths that were written or removed since dispatch, and that the contract does not leave out.
func (tr *tracker) ignoredWrites(r *report) (written []ignoredWrite) {
	t, j := tr.tree, tr.job
	if !t.ignoredFiles.at.After(r.asked) {
		t.ignoredFiles = t.lookAtIgnored()
	}
	add := func(path string, c change) {
		abs := t.abs(strings.TrimSuffix(path, "/"))
		isOwn := j.isOutput(abs, false) || j.Writes.matches(abs) && r.duringRun(c.now.stamp)
		// A file that was not ignored at dispatch has been compared by its content.
		if !isOwn && !j.Ignore.matches(abs) && tr.base.get(path).kind == absent {
			written = append(written, ignoredWrite{t.abs(path), c})
		}
	}
	for _, path := range j.Ignored {
		if missing(t.abs(string(path))) {
			add(string(path), change{code: envelope.FileDeleted})
		}
	}
	for i, now := range t.ignoredFiles.stamps {
		if now.changedAt().After(j.Started) {
			add(t.ignoredFiles.paths[i], change{envelope.IgnoredFileWritten, entry{stamp: now}})
		}
	}
	return written
}
