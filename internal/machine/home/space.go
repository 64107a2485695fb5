package home

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	reserveFile = "reserve"
	// reserveBytes is enough for the exit records and notices of many jobs.
	reserveBytes = 16 << 20
	// minFreeBytes is the room below which no task is taken on.
	minFreeBytes = 2 * reserveBytes
	// tightBytes is the room below which records may fail, and the reserve is given back.
	tightBytes = reserveBytes / 2
)

// Home returns the home that holds the directory.
func (d TaskDir) Home() Home { return Home(filepath.Dir(filepath.Dir(string(d)))) }

// free counts a disk that does not tell as having room.
func (h Home) free() uint64 {
	var stat unix.Statfs_t
	if unix.Statfs(string(h), &stat) != nil || stat.Blocks == 0 {
		return math.MaxUint64
	}
	return stat.Bavail * uint64(stat.Bsize)
}

// CheckSpace refuses new work on a disk too full to see it through.
func (h Home) CheckSpace() error {
	if free := h.free(); free < minFreeBytes {
		return fmt.Errorf("the disk that holds %s is full (%d MiB free, %d needed), so nothing was started: free some space and try again", h, free>>20, minFreeBytes>>20)
	}
	return nil
}

// HasRoomForLogs reports whether logs may grow. They stop short of a full disk,
// and do not take the reserve once it has been given back.
func (h Home) HasRoomForLogs() bool { return h.free() > reserveBytes+tightBytes }

var reserving sync.Mutex

// KeepReserve sets some space aside, so that a job that fills the disk still gets its notice.
func (h Home) KeepReserve() {
	reserving.Lock()
	defer reserving.Unlock()
	if info, err := os.Stat(h.Path(reserveFile)); (err == nil && info.Size() == reserveBytes) || h.free() < minFreeBytes {
		return
	}
	if file, err := os.OpenFile(h.Path(reserveFile), os.O_CREATE|os.O_WRONLY, FileMode); err == nil {
		// Zeros would take no room on a file system that compresses.
		_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), reserveBytes)
		_ = file.Close()
	}
}

// MakeRoom gives the reserve back if the disk is full. Call it only when a
// notice is due: a job that is still writing would take that room too.
func (h Home) MakeRoom() {
	if h.free() < tightBytes {
		h.ReleaseReserve()
	}
}

// ReleaseReserve gives the reserve back.
func (h Home) ReleaseReserve() { _ = os.Remove(h.Path(reserveFile)) }
