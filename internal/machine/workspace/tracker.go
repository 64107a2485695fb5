package workspace

import (
	"context"
	"path/filepath"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// eventLag allows for the time between a write and the reading of its event.
const eventLag = 50 * time.Millisecond

// tracker compares one tree with one task's baseline of it. Its methods are
// called under the tree's lock.
type tracker struct {
	job  *job
	tree *tree
	base view
	// linked is the baseline of the files that links lead to outside the tree.
	linked map[string]entry
	// attached is set once the tree reports to the tracker.
	attached bool
}

// load reads the stored baseline, unless the tracker has it.
func (tr *tracker) load(from *store, id task.ID, p part) (err error) {
	if tr.base.base != nil {
		return nil
	}
	if tr.linked, err = decodeEdits(p.Linked); err == nil {
		tr.base, err = from.view(id, p)
	}
	return err
}

// attach first accounts for the time in which nobody was watching.
func (tr *tracker) attach() {
	if tr.attached {
		return
	}
	tr.job.mu.Lock()
	seen, sealed := tr.job.seen, tr.job.sealed()
	tr.job.mu.Unlock()
	if !sealed {
		for _, path := range tr.base.diff(tr.tree.files) {
			if now := tr.tree.files.get(path); now.settles().After(seen) {
				tr.found(path, now)
			}
		}
	}
	tr.attached = true
	tr.tree.trackers.Store(tr, nil)
}

// found is told of a file that may have been written unwatched.
func (tr *tracker) found(path string, now entry) {
	if was := tr.base.get(path); was.kind != absent && now.kind != absent && was.stamp != now.stamp {
		tr.mark(path, was.compare(now) == different, now.changedAt(), time.Time{})
	}
}

// witnessed is told what a file held after the events in the note.
func (tr *tracker) witnessed(path string, now entry, n *note) {
	if was := tr.base.get(path); was.kind != absent && (n.differed() || was.compare(now) == different) {
		at := n.since.Add(-eventLag)
		if now.kind != absent && now.changedAt().Before(at) {
			at = now.changedAt()
		}
		tr.mark(path, true, at, n.since)
	}
}

func (tr *tracker) mark(path string, sure bool, at, noticed time.Time) {
	if path = tr.tree.abs(path); tr.job.counts(path) && !tr.job.Writes.matches(path) {
		tr.job.mark(mark{sign{text(path), sure}, at}, noticed)
	}
}

// counts reports whether a file, by its path in the tree, is in the task's envelope.
func (tr *tracker) counts(path string) bool {
	// Outside git, the files of the baseline stand for the tracked ones.
	tracked := tr.tree.tracks(path) && (tr.tree.usesGit() || tr.base.get(path).kind != absent)
	path = tr.tree.abs(path)
	return tr.job.counts(path) && !tr.job.isOutput(path, tracked)
}

// compare adds how the tree differs from the baseline now, and has differed during the run.
func (tr *tracker) compare(ctx context.Context, r *report) error {
	t := tr.tree
	tr.doubts(r)
	var h hasher
	for _, path := range tr.base.diff(t.files) {
		was, now := tr.base.get(path), t.files.get(path)
		if !tr.counts(path) || tr.job.Format == 1 && was.kind == absent && t.ignoredEnv[path] {
			continue
		}
		if now.kind == absent {
			// It may only have become ignored, and then it still counts.
			var err error
			if now, err = h.read(t.abs(path), was); err != nil {
				r.unreadable[t.abs(path)] = err
				continue
			}
			tr.found(path, now)
			if was.kind != absent && now.kind == absent {
				tr.mark(path, true, deletedBy(t.abs(path)), time.Time{})
			}
		}
		if n := t.notes[path]; n != nil {
			// What is reported as a change now must not pass for a save later.
			tr.witnessed(path, now, n)
		}
		r.compare(t.abs(path), was, now)
	}
	tr.compareLinked(r)
	for _, s := range tr.job.signs() {
		if path, inside := under(string(t.Root), string(s.Path)); inside && tr.counts(path) {
			r.recall(s)
		}
	}
	tr.findProbableWrites(r)
	return tr.leaveOut(ctx, r)
}

// deletedBy returns the latest time at which a missing file can have gone: the last
// change to the nearest directory above it. The scan that misses it may come much later.
func deletedBy(path string) time.Time {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if now := stampAt(dir); now.ctime != 0 {
			return now.changedAt()
		}
	}
	return time.Now()
}

// leaveOut sets aside the changes that the task ignores.
func (tr *tracker) leaveOut(ctx context.Context, r *report) error {
	for abs, c := range r.changes {
		ignored := tr.job.Ignore.matches(abs)
		if path, inside := under(string(tr.tree.Root), abs); !ignored && inside && tr.job.IgnoreProse && tr.tree.usesGit() {
			var err error
			if ignored, err = tr.tree.isUnreadProse(ctx, path, c.code == envelope.FileDeleted, tr.job.Mentioned); err != nil {
				return err
			} else if ignored {
				r.prose[abs] = c
			}
		}
		if ignored {
			r.leftOut[abs] = true
			delete(r.changes, abs)
		}
	}
	return nil
}

func (tr *tracker) doubts(r *report) {
	for path, err := range tr.tree.troubles {
		if abs := tr.tree.abs(path); tr.tree.isNeededBy(tr.job, path) && !tr.job.Ignore.matches(abs) {
			r.unreadable[abs] = err
		}
	}
}

// synced calls then under the tree's lock, once the tree is up to date.
func (tr *tracker) synced(ctx context.Context, asked time.Time, mustScan bool, then func() error) error {
	if err := tr.tree.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer tr.tree.lock.Release(1)
	tr.tree.env, tr.tree.asker = tr.job.env(), tr.job
	if err := tr.tree.sync(ctx, asked, mustScan); err != nil {
		return err
	}
	return then()
}

// upToDate takes in the last events, and reports whether none were missed.
func (tr *tracker) upToDate(ctx context.Context) bool {
	if tr.tree.lock.Acquire(ctx, 1) != nil {
		return false
	}
	defer tr.tree.lock.Release(1)
	tr.tree.witness()
	return tr.attached && !tr.tree.blind && len(tr.tree.aliased) == 0
}
