package home

import (
	"errors"
	"io/fs"
	"os"
)

// Pin returns a check that the home is still the one that is there now, and not
// gone or made anew under the same path.
func (h Home) Pin() (stillThere func() bool) {
	// The open file keeps its inode's number from going to a new one.
	lock, err := os.Open(h.Path(WorkerLock))
	if err != nil {
		return h.Exists
	}
	return func() bool {
		then, _ := lock.Stat()
		now, err := os.Stat(h.Path(WorkerLock))
		if err != nil {
			return !errors.Is(err, fs.ErrNotExist)
		}
		return os.SameFile(then, now)
	}
}
