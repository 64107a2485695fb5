package sqlite

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/envelope"
)

const lockPoll = 5 * time.Millisecond

// lockDirectory has a file for each lock that is held. The kernel frees a dead process's locks.
type lockDirectory string

func (d lockDirectory) lock(ctx context.Context, name string) (func(), error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(string(d), string(envelope.Sum([]byte(name))))
	for {
		file := flock.New(path, flock.SetPermissions(0o600))
		if _, err := file.TryLockContext(ctx, lockPoll); err != nil {
			return nil, err
		}
		// The holder before us deletes the file, and a lock on a deleted file keeps nobody out.
		held, _ := file.Stat()
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(path)
				_ = file.Unlock()
			}, nil
		}
		_ = file.Unlock()
	}
}
