//go:build !portable

package workspace

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxWatches = 1 << 16
	watchMask  = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK
)

// watcher is one inotify instance. It does not use fsnotify, which hides the
// end of a write and cannot say when its queue is empty. The kernel queues an
// event before the call that caused it returns, so to read the queue dry is a
// barrier: every change finished before then has been seen.
type watcher struct {
	file   *os.File
	reader sync.WaitGroup

	// mu also guards every feed.
	mu sync.Mutex
	// fd is -1 if there is no instance, and then every tree is scanned.
	fd     int
	limit  int
	buffer []byte
	// watches lists the feeds of each watch: trees can overlap.
	watches map[int32][]*feed
}

func newWatcher() *watcher {
	w := &watcher{fd: -1, limit: maxWatches, buffer: make([]byte, 64<<10), watches: map[int32][]*feed{}}
	// Leave half of the user's watches for their editor.
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if allowed, err := strconv.Atoi(strings.TrimSpace(string(setting))); err == nil {
		w.limit = min(w.limit, allowed/2)
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return w
	}
	w.fd, w.file = fd, os.NewFile(uintptr(fd), "inotify")
	w.reader.Go(func() {
		// This ends when the file is closed.
		if conn, err := w.file.SyscallConn(); err == nil {
			_ = conn.Read(func(uintptr) bool {
				w.flush()
				// The kernel merges a busy writer's events meanwhile.
				time.Sleep(time.Millisecond)
				return false
			})
		}
	})
	return w
}

func (w *watcher) close() error {
	w.mu.Lock()
	open := w.fd >= 0
	w.fd = -1
	w.mu.Unlock()
	if !open {
		return nil
	}
	defer w.reader.Wait()
	return w.file.Close()
}

// flush hands every event that is queued now to its feeds. It reads no more
// than that, so a flood cannot hold it up.
func (w *watcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	for queued > 0 && err == nil {
		var n int
		if n, err = unix.Read(w.fd, w.buffer); err == nil {
			w.dispatch(w.buffer[:n])
			queued -= n
		} else if errors.Is(err, unix.EINTR) {
			err = nil
		}
	}
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		w.loseAll()
	}
}

func (w *watcher) dispatch(data []byte) {
	now := time.Now()
	for len(data) >= unix.SizeofInotifyEvent {
		wd, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(data[12:]))
		name := unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end])
		data = data[end:]
		if mask&unix.IN_Q_OVERFLOW != 0 {
			w.loseAll()
		}
		for _, f := range w.watches[wd] {
			f.receive(wd, mask, name, now)
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.watches, wd)
		}
	}
}

func (w *watcher) loseAll() {
	for _, feeds := range w.watches {
		for _, f := range feeds {
			f.missed = true
		}
	}
}

// local reports whether every write to the file system passes through this kernel.
func local(fd int) bool {
	const zfs = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	default:
		return false
	}
}
