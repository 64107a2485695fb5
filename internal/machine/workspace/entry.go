package workspace

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// A file written within this long of being read can be written again with no
// change to its times.
const (
	fineClockTick   = 20 * time.Millisecond
	coarseClockTick = 2 * time.Second
)

// stamp is the stat data that changes whenever a file does.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino}
}

// stampAt follows symlinks. A file that cannot be reached has the zero stamp.
func stampAt(path string) stamp {
	var st unix.Stat_t
	if uninterrupted(func() error { return unix.Stat(path, &st) }) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

func (s stamp) changedAt() time.Time { return time.Unix(0, s.ctime) }

// settles is the time from which any write gives the file another stamp.
func (s stamp) settles() time.Time {
	if s.ctime%int64(time.Second) == 0 {
		return s.changedAt().Add(coarseClockTick)
	}
	return s.changedAt().Add(fineClockTick)
}

type kind uint8

const (
	absent kind = iota
	regular
	executable
	symlink
	directory
)

// blobID is the first 20 bytes of a git blob ID. Zero means not hashed.
type blobID [20]byte

// entry is the state of one path. The zero entry is a path with no file.
type entry struct {
	stamp
	id blobID
	// lfID is the ID that git gives a file of CRLF lines when it converts them.
	lfID   blobID
	kind   kind
	sha256 bool
	// racy is set if the file was read before its stamp settled.
	racy bool
	// aliased is set if the file can be written by way of another directory.
	aliased bool
}

// entryOf leaves out sockets, pipes and devices, as git does.
func entryOf(st *unix.Stat_t) entry {
	e := entry{stamp: stampOf(st), aliased: st.Nlink > 1}
	switch format := st.Mode & unix.S_IFMT; {
	case format == unix.S_IFDIR:
		return entry{kind: directory}
	case format == unix.S_IFLNK:
		e.kind = symlink
	case format != unix.S_IFREG:
		return entry{}
	case st.Mode&unix.S_IXUSR != 0:
		e.kind = executable
	default:
		e.kind = regular
	}
	return e
}

func lstat(path string) (entry, error) { return lstatAt(unix.AT_FDCWD, path) }

func lstatAt(dir int, name string) (entry, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return entry{}, unlessGone(err)
	}
	return entryOf(&st), nil
}

func unlessGone(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

// uninterrupted is needed on FUSE and network file systems, where the Go
// runtime's own signals cut calls short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (e entry) hashed() bool { return e.id != blobID{} }

func (e entry) sharesID(other entry) bool {
	return e.id == other.id || e.id == other.lfID || e.lfID == other.id
}

// vouchesFor reports whether stat data alone shows that now is still e.
func (e entry) vouchesFor(now entry) bool {
	return !e.racy && e.kind == now.kind && e.stamp == now.stamp
}

type likeness int

const (
	same likeness = iota
	different
	tooLarge
)

func (e entry) compare(now entry) likeness {
	switch {
	case e.kind != now.kind || e.size != now.size:
		return different
	case e.vouchesFor(now):
		return same
	case !e.hashed() || !now.hashed():
		return tooLarge
	case e.sharesID(now):
		// Equal sizes make the match on lfID exact: both sides have every CR.
		return same
	default:
		return different
	}
}
