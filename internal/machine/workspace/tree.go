package workspace

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// maxEdits is how many edits a baseline carries before a new manifest is made.
const maxEdits = 128

// place names a tree.
type place struct {
	Root text
	// Only is set for a tree that holds what one pattern matches. Without it,
	// git says which files count.
	Only pattern `json:",omitzero"`
}

func (p place) usesGit() bool          { return p.Only == pattern{} }
func (p place) abs(path string) string { return join(string(p.Root), path) }

// wants decides for a tree that git has no say in.
func (p place) wants(n node) bool {
	path := p.abs(n.path)
	if !p.Only.matches(path) && (n.kind != directory || !p.Only.reaches(path)) {
		return false
	}
	rel, _ := under(string(p.Only.Base), path)
	return !isDropping(rel) || isDropping(string(p.Only.Glob))
}

// layout is what a scan learns beside the files.
type layout struct {
	repos   map[string]*repo
	dirs    map[string]bool
	ignored map[string]bool
	inputs  stamps
	// troubles are the paths that could not be read.
	troubles map[string]error
	// aliased are the files that can change with no event.
	aliased map[string]bool
	// ignoredEnv are the .env files that count although git ignores them.
	ignoredEnv map[string]bool
	// skipped are the files and directories that were not read, since they are
	// the output of every task that was asking or running.
	skipped map[string]bool
	// links holds the symlinks, and false for one that leads to too many files.
	links map[string]bool
}

func newLayout() layout {
	return layout{
		repos: map[string]*repo{}, dirs: map[string]bool{}, ignored: map[string]bool{}, inputs: stamps{}, troubles: map[string]error{},
		aliased: map[string]bool{}, ignoredEnv: map[string]bool{}, skipped: map[string]bool{}, links: map[string]bool{},
	}
}

// tree keeps the state of one directory tree current, for all its tasks.
type tree struct {
	place
	// ours is the state directory's path in the tree, if it lies inside.
	ours string
	feed *feed
	// size is the number of files at the last scan.
	size atomic.Int64
	// users and idleSince belong to the pool.
	users     int
	idleSince time.Time
	// trackers is a set of *tracker. It is not under the lock, so that a task can
	// leave during a scan.
	trackers sync.Map

	// lock guards the rest. Unlike a mutex, it can be given up on.
	lock *semaphore.Weighted
	env  program.Env
	// asker is the task for which the tree was last brought up to date.
	asker *job
	layout
	files     view
	rootInode uint64
	// scanned is when the last scan began, and looked when the last scan or update did.
	scanned, looked time.Time
	// linked and mentions keep what was last read for a task, for the next.
	linked   map[string]entry
	mentions mentionIndex
	// version goes up with each change to a file. With ignoredFiles, it says whether the answers still hold.
	version      int
	ignoredFiles ignoredFiles
	answers      answers
	// dirty are the paths with events since they were last looked at.
	dirty map[string]bool
	// stale is set when only a scan can tell which files count.
	stale bool
	// blind is set when events have been missed since the last scan.
	blind bool
	notes map[string]*note
}

func newTree(at place, stateDir string, w *watcher) *tree {
	t := &tree{place: at, feed: w.newFeed(), lock: semaphore.NewWeighted(1), files: viewOf(nil), blind: true}
	t.dirty, t.notes = map[string]bool{}, map[string]*note{}
	if ours, inside := under(string(at.Root), stateDir); inside {
		// A tree that is the state directory itself keeps all but our own files.
		if t.ours = ours; ours == "" {
			t.ours = storeDir
		}
	}
	return t
}

func (t *tree) isOurs(path string) bool {
	_, inside := under(t.ours, path)
	return inside && t.ours != ""
}

// sync brings the tree up to a moment no earlier than asked.
func (t *tree) sync(ctx context.Context, asked time.Time, mustScan bool) error {
	t.witness()
	if stampAt(string(t.Root)).inode != t.rootInode {
		t.blind = true
	}
	// Callers that waited for one look at the files share the next.
	if !t.stale && (t.scanned.After(asked) && !t.feed.live() || t.looked.After(asked) && !mustScan) {
		if t.update(ctx, t.needed()) == nil && !t.stale {
			return nil
		}
	}
	if started := time.Now(); !mustScan && !t.blind && !t.stale && !t.inputs.changed() {
		if t.update(ctx, t.takeDirty()) == nil && !t.stale {
			t.looked = started
			return nil
		}
	}
	err := t.scan(ctx)
	if err != nil && ctx.Err() == nil {
		// Git fails on a path that was replaced after the walk saw it.
		err = t.scan(ctx)
	}
	return err
}

func (t *tree) scan(ctx context.Context) error {
	started, w := time.Now(), t.newWalk()
	t.stale, t.rootInode = true, stampAt(string(t.Root)).inode
	t.layout = newLayout()
	clear(t.dirty)
	t.feed.beginScan()
	if err := w.run(ctx, []node{{entry: entry{kind: directory}}}); err != nil {
		return err
	}
	t.feed.endScan()
	now := viewOf(w.listed.with(w.found))
	if t.scanned.IsZero() {
		t.files = now
	}
	for _, path := range t.files.diff(now) {
		t.record(path, now.get(path))
	}
	size := 0
	for dir, files := range now.base.files {
		size += len(files)
		for i := range files {
			if files[i].aliased {
				t.aliased[join(dir, files[i].name)] = true
			}
			if files[i].kind == symlink {
				t.links[join(dir, files[i].name)] = true
			}
		}
	}
	t.size.Store(int64(size))
	t.scanned, t.looked, t.stale, t.blind = started, started, false, !t.feed.live() || !t.dirs[""]
	return nil
}

// takeDirty returns the paths that may have changed since the last look.
func (t *tree) takeDirty() []string {
	maps.Copy(t.dirty, t.aliased)
	for path := range t.troubles {
		t.dirty[path] = true
	}
	for _, path := range t.needed() {
		t.dirty[path] = true
	}
	if len(t.dirty) == 0 {
		return nil
	}
	clear(t.troubles)
	paths := slices.Collect(maps.Keys(t.dirty))
	t.dirty = map[string]bool{}
	return paths
}

// update looks only at these paths.
func (t *tree) update(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	w := t.newWalk()
	var level []node
	for _, path := range paths {
		delete(t.skipped, path)
		// An event can come late, from a directory that a scan has since left out.
		if dir, _ := split(path); !t.dirs[dir] && path != "" {
			continue
		}
		e, err := lstat(t.abs(path))
		w.trouble(path, err)
		w.found[path] = entry{}
		if last := t.files.get(path); e.kind != directory && e.kind != absent && last.kind != absent && !w.canSkip(path) {
			w.found[path] = w.identify(node{path, e, t.repoOf(path)})
		} else {
			level = append(level, node{path, e, t.repoOf(path)})
		}
	}
	if err := w.run(ctx, level); err != nil {
		t.stale = true
		return err
	}
	for path := range viewOf(w.listed).paths(func(string) bool { return true }) {
		w.found[path], _ = w.listed.get(path)
	}
	for path, e := range w.found {
		// A new hard link gives no event for the file's other names.
		t.stale = t.stale || e.aliased && !t.aliased[path]
		t.record(path, e)
	}
	t.blind = t.blind || !t.feed.live()
	return nil
}

// tracks reports whether git tracks a file, or any file in a directory. Where
// git has no say, it answers yes.
func (t *tree) tracks(path string) bool {
	r := t.repoOf(path)
	if r == nil {
		return true
	}
	_, isFile := r.index.files.get(path)
	_, holdsFiles := r.index.files[path]
	return isFile || holdsFiles
}

func (t *tree) repoOf(path string) *repo {
	for path != "" {
		if path, _ = split(path); t.repos[path] != nil {
			return t.repos[path]
		}
	}
	return nil
}

// record tells the trackers of a write that no event accounts for.
func (t *tree) record(path string, now entry) {
	last := t.files.get(path)
	t.files.set(path, now)
	if now.kind == symlink {
		t.links[path] = true
	}
	if last.id != now.id || last.kind != now.kind || last.stamp != now.stamp {
		t.version++
	}
	if last.id != now.id {
		t.mentions.current = false
	}
	unwatched := t.blind || last.aliased || now.aliased || (last.kind == absent && t.notes[path] == nil)
	if unwatched && now.kind != absent && last.stamp != now.stamp {
		for tr := range t.eachTracker {
			tr.found(path, now)
		}
	}
}

func (t *tree) eachTracker(yield func(*tracker) bool) {
	t.trackers.Range(func(key, _ any) bool { return yield(key.(*tracker)) })
}

// freeze returns the present state, for a baseline.
func (t *tree) freeze() view {
	if len(t.files.edits) > maxEdits {
		t.files = viewOf(t.files.base.files.with(t.files.edits))
	}
	return view{t.files.base, maps.Clone(t.files.edits)}
}
