package workspace

import (
	"context"
	"time"
)

const (
	// saveGrace is how long a save may leave a file half-written or renamed
	// aside before that counts as a difference.
	saveGrace = time.Second
	// maxPending bounds a tree's queue of events and its set of dirty paths.
	maxPending = 1 << 16
)

type op uint8

const (
	touched op = iota // Times, mode or owner.
	created
	written
	closed // By a process that had the file open for writing.
	deleted
	movedIn
	movedOut
)

type event struct {
	path  string
	op    op
	isDir bool
	// at is when the event was read, which is a little after it happened.
	at time.Time
}

// note is what has happened to a file since its content was last seen. One
// save gives one version; with two, the first can no longer be read.
type note struct {
	since    time.Time
	events   int
	versions int
	// open: a save is under way. writing: its version has been counted.
	open, writing bool
	// left is the inode of a file that was renamed away.
	left uint64
	// lost: the file was deleted, or its directory was moved.
	lost bool
}

func (n *note) add(e event, inode uint64) {
	n.events++
	switch e.op {
	case created:
		n.open = true
	case written:
		if !n.writing {
			n.versions++
		}
		n.open, n.writing = true, true
	case closed:
		n.open, n.writing = false, false
	case movedIn:
		n.versions++
		n.open, n.writing = false, false
	case movedOut:
		n.open, n.left = true, inode
	case deleted:
		n.lost = true
	case touched:
	}
}

func (n *note) differed() bool { return n.lost || n.versions > 1 }

// follow reads files as soon as they are saved, until ctx ends.
func (t *tree) follow(ctx context.Context) {
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.feed.ready():
		case <-again:
		}
		if t.lock.Acquire(ctx, 1) != nil {
			return
		}
		t.witness()
		if again = nil; len(t.notes) > 0 {
			again = time.After(saveGrace / 4)
		}
		t.lock.Release(1)
	}
}

// witness takes in every event so far, and tells the trackers which files
// have differed. It runs no git command.
func (t *tree) witness() {
	t.takeEvents()
	if len(t.notes) == 0 {
		return
	}
	var h hasher
	seen, events := map[string]entry{}, map[string]int{}
	for path, n := range t.notes {
		if n.open && !n.differed() && time.Since(n.since) < saveGrace {
			continue
		}
		// A file that cannot be read is taken to be gone, which is a difference.
		now, _ := h.read(t.abs(path), t.files.get(path))
		n.lost = n.lost || (n.left != 0 && n.left == now.inode)
		seen[path], events[path] = now, n.events
	}
	// What was read may be a later version than the one that the note is about.
	t.takeEvents()
	for path, now := range seen {
		n := t.notes[path]
		for tr := range t.eachTracker {
			tr.witnessed(path, now, n)
		}
		if n.events == events[path] || n.differed() {
			delete(t.notes, path)
		}
	}
	for tr := range t.eachTracker {
		tr.job.save()
	}
}

func (t *tree) takeEvents() {
	events, complete := t.feed.take()
	if !complete || len(t.dirty) > maxPending {
		t.blind = true
		clear(t.dirty)
	}
	tracked := false
	for range t.eachTracker {
		tracked = true
		break
	}
	for _, e := range events {
		t.markDirty(e)
		switch {
		case !tracked:
		case !e.isDir:
			t.note(e)
		case e.op == movedOut:
			for path := range t.files.paths(func(dir string) bool { _, ok := under(e.path, dir); return ok }) {
				t.note(event{path: path, op: deleted, at: e.at})
			}
		}
	}
}

func (t *tree) note(e event) {
	last := t.files.get(e.path)
	if t.notes[e.path] == nil {
		if last.kind == absent || !t.countsForAny(e.path) {
			return
		}
		t.notes[e.path] = &note{since: e.at}
	}
	t.notes[e.path].add(e, last.inode)
}

func (t *tree) countsForAny(path string) bool {
	for tr := range t.eachTracker {
		if tr.counts(path) {
			return true
		}
	}
	return false
}

func (t *tree) markDirty(e event) {
	renamed := e.op != touched && e.op != written && e.op != closed
	switch _, name := split(e.path); {
	case name == ".git":
		t.stale = t.stale || renamed || !e.isDir
	case name == ".gitignore" || t.dirs[e.path]:
		t.stale = true
	case renamed || !t.ignored[e.path]:
		// A file and a directory of one name can fall under different rules.
		delete(t.ignored, e.path)
		t.dirty[e.path] = true
	}
}
