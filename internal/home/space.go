package home

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	reserveFile = "reserve"
	// reserveBytes is enough for the exit records and notices of many jobs.
	reserveBytes = 16 << 20
	// minFreeBytes is the room below which no task is taken on.
	minFreeBytes = 2 * reserveBytes
)

// Home returns the home that holds the directory.
func (d TaskDir) Home() Home { return Home(filepath.Dir(filepath.Dir(string(d)))) }

func (h Home) free() (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(string(h), &stat)
	return stat.Bavail * uint64(stat.Bsize), err
}

// CheckSpace refuses new work on a disk too full to see it through.
func (h Home) CheckSpace() error {
	if free, err := h.free(); err == nil && free < minFreeBytes {
		return fmt.Errorf("the disk that holds %s is full (%d MiB free, %d needed), so nothing was started: free some space and try again", h, free>>20, minFreeBytes>>20)
	}
	return nil
}

// KeepReserve sets some space aside while there is plenty, and gives it back
// when the disk fills, so that a job that fills the disk still gets its notice.
func (h Home) KeepReserve() {
	free, err := h.free()
	switch _, missing := os.Stat(h.Path(reserveFile)); {
	case err != nil:
	case free < reserveBytes/4:
		h.ReleaseReserve()
	case missing != nil && free > minFreeBytes+reserveBytes:
		_ = os.WriteFile(h.Path(reserveFile), make([]byte, reserveBytes), FileMode)
	}
}

// ReleaseReserve gives the reserve back.
func (h Home) ReleaseReserve() { _ = os.Remove(h.Path(reserveFile)) }
