package workspace

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// node is a path that a walk has come to.
type node struct {
	path string
	entry
	// repo is nil in a tree that git has no say in.
	repo *repo
}

// walk is one pass over a tree, or over the parts of it that have changed. It
// goes a level at a time, so that git is asked once per level what it ignores.
type walk struct {
	*tree
	hasher hasher
	// known are the repositories of the last pass, to be reused if unchanged.
	known map[string]*repo
	// served are the task that asks, and those whose jobs are running.
	served []*job

	// mu guards the fields below, and the tree's layout.
	mu     sync.Mutex
	listed listing
	found  map[string]entry
	next   []node
}

func (t *tree) newWalk() *walk {
	w := &walk{tree: t, known: t.repos, served: []*job{t.asker}, listed: listing{}, found: map[string]entry{}}
	for tr := range t.eachTracker {
		if tr.job.running() {
			w.served = append(w.served, tr.job)
		}
	}
	return w
}

func (w *walk) run(ctx context.Context, level []node) error {
	for len(level) > 0 {
		counted, err := w.sift(ctx, level)
		if err != nil {
			return err
		}
		var group errgroup.Group
		workers := min(runtime.GOMAXPROCS(0), 8, len(counted))
		for first := range workers {
			group.Go(func() (err error) {
				for i := first; i < len(counted) && err == nil; i += workers {
					err = w.visit(ctx, counted[i])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		level, w.next = w.next, nil
	}
	return nil
}

func (w *walk) visit(ctx context.Context, n node) error {
	if n.kind == directory {
		return w.enter(ctx, n)
	}
	e := w.identify(n)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found[n.path] = e
	return ctx.Err()
}

// identify takes the cheapest safe way to a file's ID: the last pass, git's
// index, or the content.
func (w *walk) identify(n node) entry {
	last := w.files.get(n.path)
	if last.vouchesFor(n.entry) {
		return last
	}
	if n.repo != nil {
		n.sha256 = n.repo.sha256
		if tracked, _ := n.repo.index.files.get(n.path); n.repo.index.vouches(&tracked, &n.entry) && (last.kind == absent || n.size > smallFileBytes) {
			n.id = tracked.id
			return n.entry
		}
	}
	e, err := w.hasher.identify(w.abs(n.path), n.entry)
	w.trouble(n.path, err)
	return e
}

func (w *walk) trouble(path string, err error) {
	if unlessGone(err) != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.troubles[path] = err
	}
}

// enter watches a directory before it reads it, so that no change falls between.
func (w *walk) enter(ctx context.Context, n node) error {
	fd, err := unix.Open(w.abs(n.path), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		w.trouble(n.path, err)
		return nil
	}
	dir := os.NewFile(uintptr(fd), n.path)
	defer dir.Close()
	w.feed.watch(fd, w.abs(n.path), n.path)
	names, err := dir.Readdirnames(0)
	w.trouble(n.path, err)
	slices.Sort(names)
	if _, hasGit := slices.BinarySearch(names, ".git"); w.usesGit() && (hasGit || n.path == "") {
		if n.repo, err = w.repoAt(ctx, n); err != nil {
			return err
		}
	}
	var tracked []file
	if n.repo != nil {
		tracked = n.repo.index.files[n.path]
	}
	files := make([]file, 0, len(tracked))
	var others []node
	for _, name := range names {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		child := node{path: join(n.path, name), repo: n.repo}
		child.entry, err = lstatAt(fd, name)
		w.trouble(child.path, err)
		if i, ok := search(tracked, name); !ok || child.kind == directory || w.isOurs(child.path) {
			others = append(others, child)
		} else if e := w.identify(child); e.kind != absent {
			files = append(files, file{tracked[i].name, e})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirs[n.path], w.next = true, append(w.next, others...)
	if len(files) > 0 {
		w.listed[n.path] = files
	}
	return nil
}

// repoAt returns the repository that rules inside a directory that has a .git.
func (w *walk) repoAt(ctx context.Context, n node) (*repo, error) {
	if n.repo != nil {
		if _, tracked := n.repo.index.files[n.path]; tracked {
			return n.repo, nil
		}
		if started, head := time.Now(), join(gitDir(w.abs(n.path)), "HEAD"); missing(head) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.inputs.add(head, started)
			return n.repo, nil
		}
	}
	w.mu.Lock()
	r := w.known[n.path]
	w.mu.Unlock()
	if r == nil || r.inputs.changed() {
		var err error
		if r, err = openRepo(ctx, git{w.abs(n.path), w.env}, n.path); err != nil {
			return nil, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.repos[n.path] = r
	for path, s := range r.inputs {
		if _, ok := w.inputs[path]; !ok {
			w.inputs[path] = s
		}
	}
	return r, nil
}

// isEnvFile reports whether a file holds variables, which programs read although git ignores it.
func isEnvFile(path string) bool {
	_, name := split(path)
	return strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") || name == ".envrc"
}

// sift returns the nodes that belong to the workspace.
func (w *walk) sift(ctx context.Context, level []node) ([]node, error) {
	var counted []node
	untracked, isDir := map[*repo][]string{}, map[string]bool{}
	for _, n := range level {
		switch {
		case n.path == "":
		case n.kind == absent || strings.HasSuffix("/"+n.path, "/.git") || w.isOurs(n.path):
			continue
		case w.canSkip(n.path):
			w.skipped[n.path] = true
			continue
		case n.repo == nil:
			if !w.wants(n) {
				continue
			}
		case n.repo.index.tracks(n):
		case isDropping(n.path):
			continue
		case n.kind == directory && n.repo.hasWorkTreeAt(w.abs(n.path)):
			w.inputs.add(w.abs(join(n.path, ".git")), time.Now())
			continue
		default:
			untracked[n.repo], isDir[n.path] = append(untracked[n.repo], n.path), n.kind == directory
		}
		counted = append(counted, n)
	}
	for r, paths := range untracked {
		ignored, err := r.ignored(ctx, paths)
		if err != nil {
			return nil, err
		}
		for _, path := range ignored {
			// A file that the job cannot read either would only put every verdict in doubt.
			if !isDir[path] && isEnvFile(path) && unix.Access(w.abs(path), unix.R_OK) == nil {
				w.ignoredEnv[path] = true
			} else {
				w.ignored[path] = true
			}
		}
	}
	return slices.DeleteFunc(counted, func(n node) bool { return w.ignored[n.path] }), nil
}
