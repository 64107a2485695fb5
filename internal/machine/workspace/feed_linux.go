//go:build !portable

package workspace

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// retryWatching is how long a tree that cannot be watched is only scanned.
const retryWatching = time.Minute

// feed is one tree's share of the watcher.
type feed struct {
	*watcher
	signal chan struct{}
	dirs   map[int32]watched
	scan   int
	events []event
	// missed is set when events were lost since the last take.
	missed bool
	// partial is set when a directory has had no watch since the last scan began.
	partial bool
	retry   time.Time
}

type watched struct {
	dir  string
	scan int
}

func (w *watcher) newFeed() *feed {
	return &feed{watcher: w, signal: make(chan struct{}, 1), dirs: map[int32]watched{}}
}

// watch adds the open directory fd, which is dir in the tree.
func (f *feed) watch(fd int, path, dir string) {
	isLocal := local(fd)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.partial {
		return
	}
	wd, err := unix.InotifyAddWatch(f.fd, path, watchMask)
	if err == nil {
		was, known := f.dirs[int32(wd)]
		if !known {
			f.watches[int32(wd)] = append(f.watches[int32(wd)], f)
		}
		// One directory under two names would get its events under one.
		f.partial = known && was.scan == f.scan && was.dir != dir
		f.dirs[int32(wd)] = watched{dir, f.scan}
	}
	if errors.Is(err, unix.ENOSPC) || len(f.watches) > f.limit || !isLocal {
		f.partial, f.retry = true, time.Now().Add(retryWatching)
		f.unwatchBefore(f.scan + 1)
	} else if unlessGone(err) != nil {
		f.partial = true
	}
}

func (f *feed) beginScan() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.scan++
	f.partial = time.Now().Before(f.retry)
}

// endScan drops the watches of directories that the scan did not come to.
func (f *feed) endScan() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unwatchBefore(f.scan)
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unwatchBefore(f.scan + 1)
}

func (f *feed) unwatchBefore(scan int) {
	for wd, w := range f.dirs {
		if w.scan >= scan {
			continue
		}
		delete(f.dirs, wd)
		if f.watches[wd] = slices.DeleteFunc(f.watches[wd], func(other *feed) bool { return other == f }); len(f.watches[wd]) == 0 {
			delete(f.watches, wd)
			// It fails only if the directory is gone, and the watch with it.
			_, _ = unix.InotifyRmWatch(f.fd, uint32(wd))
		}
	}
}

func (f *feed) live() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.partial
}

func (f *feed) ready() <-chan struct{} { return f.signal }

// take returns the events since the last call, and whether they are all there.
func (f *feed) take() ([]event, bool) {
	f.flush()
	f.mu.Lock()
	defer f.mu.Unlock()
	events, complete := f.events, !f.missed && !f.partial
	f.events, f.missed = nil, false
	return events, complete
}

func (f *feed) receive(wd int32, mask uint32, name string, at time.Time) {
	dir := f.dirs[wd].dir
	if mask&unix.IN_IGNORED != 0 {
		delete(f.dirs, wd)
	}
	switch {
	case name == "":
		// A directory's own events also come from its parent, but for the root's.
		f.missed = f.missed || mask&unix.IN_UNMOUNT != 0 || (dir == "" && mask&unix.IN_ATTRIB == 0)
	case len(f.events) >= maxPending:
		f.missed = true
	default:
		f.events = append(f.events, event{join(dir, name), opOf(mask), mask&unix.IN_ISDIR != 0, at})
	}
	select {
	case f.signal <- struct{}{}:
	default:
	}
}

func opOf(mask uint32) op {
	switch {
	case mask&unix.IN_CREATE != 0:
		return created
	case mask&unix.IN_MODIFY != 0:
		return written
	case mask&unix.IN_CLOSE_WRITE != 0:
		return closed
	case mask&unix.IN_DELETE != 0:
		return deleted
	case mask&unix.IN_MOVED_TO != 0:
		return movedIn
	case mask&unix.IN_MOVED_FROM != 0:
		return movedOut
	default:
		return touched
	}
}
