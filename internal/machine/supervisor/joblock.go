package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/internal/machine/home"
)

// jobLock is the lock and the FIFOs of the one supervisor that made the claim.
type jobLock struct {
	dir            home.TaskDir
	file           *flock.Flock
	alive, control *os.File
}

func takeJobLock(dir home.TaskDir) (*jobLock, error) {
	l := &jobLock{dir: dir, file: newLock(dir)}
	if locked, err := l.file.TryLock(); !locked || dir.Has(home.LaunchClaim) {
		return nil, cmp.Or(err, errTaken)
	}
	var err error
	if l.alive, err = openFIFO(dir.Path(aliveFIFO)); err != nil {
		return nil, err
	}
	if l.control, err = openFIFO(dir.Path(controlFIFO)); err != nil {
		return nil, err
	}
	if won, err := dir.Claim(home.LaunchClaim); !won || err != nil {
		return nil, err
	}
	return l, nil
}

func newLock(dir home.TaskDir) *flock.Flock {
	return flock.New(dir.Path(lockFile), flock.SetPermissions(home.FileMode))
}

// openFIFO opens both ends, so that neither a read nor the open itself depends on a peer.
func openFIFO(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, uint32(home.FileMode)); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

func (l *jobLock) cancelled() <-chan struct{} {
	cancelled := make(chan struct{})
	go func() {
		if n, _ := l.control.Read(make([]byte, 1)); n > 0 {
			close(cancelled)
		}
	}()
	return cancelled
}

// finish publishes the exit record and lets the worker know. The outcome exists
// nowhere else, so it waits out a full disk for as long as the task exists.
func (l *jobLock) finish(exit Exit, callWorker func()) {
	l.dir.Home().MakeRoom()
	for {
		err := home.Post(l.dir, home.ExitFile, exit)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			break
		}
		// A quota, or a lack of inodes, does not show as a full disk.
		l.dir.Home().ReleaseReserve()
		time.Sleep(recordRetry)
	}
	// On macOS the end of a FIFO wakes nobody, but a byte does.
	_, _ = l.alive.Write([]byte{1})
	_ = l.alive.Close()
	_ = l.file.Unlock()
	// A worker that is watching makes the outcome durable in Temporal. Our own
	// sync and our call are for one that is not, and keep out of the notice's way.
	time.Sleep(noticeHeadStart)
	_ = l.dir.Sync(home.ExitFile)
	_ = os.Remove(l.dir.Path(controlFIFO))
	if !Dismissed(l.dir) {
		callWorker()
	}
	Dismiss(l.dir)
}

// Dismissed reports whether a worker has taken the job's exit record.
func Dismissed(dir home.TaskDir) bool { return !dir.Has(aliveFIFO) && dir.Has(home.ExitFile) }

// Dismiss tells a job's supervisor that its exit record has been taken, so that
// it does not bring back a worker that is stopped a moment later.
func Dismiss(dir home.TaskDir) {
	if dir.Has(home.ExitFile) {
		_ = os.Remove(dir.Path(aliveFIFO))
	}
}
