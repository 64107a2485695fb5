package local

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rouse/rouse/internal/home"
)

var errStalled = errors.New("the job has gone quiet")

// awaitSilence calls silent once neither of the job's logs has grown for its stall time.
func (j job) awaitSilence(ctx context.Context, silent func()) {
	for {
		last := j.launchedAt()
		for _, path := range []string{j.dir.Path(home.LogFile), j.tailPath()} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(last) {
				last = info.ModTime()
			}
		}
		left := j.spec.Stall.Std() - time.Since(last)
		if left <= 0 {
			silent()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}
