// Package workspace reads the workspace facet: which files a job could read,
// and whether any has differed since dispatch. Git says which files count.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
	"weak"

	"golang.org/x/sync/semaphore"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	// maxWork is how long a scan goes on after its caller has given up. What it
	// learns makes the next reading fast.
	maxWork = 2 * time.Minute
	// patience is how long the calls that have no context wait for a scan.
	patience = 2 * time.Second
)

var errClosed = errors.New("the worker is shutting down")

// Options configure a Source.
type Options struct {
	// StateDir is never part of a workspace. Baselines are kept in its
	// subdirectory "workspace".
	StateDir string
}

// Scope says which files are in a task's envelope. After Snapshot only Task and
// Since are read: the rest is stored with the baseline.
type Scope struct {
	Task task.ID
	Dir  string
	// Places says where the job works. Default: in Dir.
	Places cmdline.Places
	// Applies is set if the task has an apply, which runs in Dir. Targets are the
	// absolute paths that it may overwrite, and they count whatever git says.
	Applies bool
	Targets []string
	// Watch narrows the workspace, and Output is left out of it. Both hold paths
	// or globs, relative to Dir.
	Watch, Output []string
	// Ignore names files whose changes are listed, and do not count.
	Ignore []string
	// Writes names files that the job may write. What they hold at its end is
	// their baseline from then on.
	Writes []string
	// MayWrite names files that the job may write, and people too. A change to them
	// counts, and is said to be probably the job's if it came before the job's end.
	MayWrite []string
	// Check keeps what ChangedBetween needs to tell a rerun from another job.
	Check bool
	// IgnoreProse ignores the prose and housekeeping files that nothing mentions
	// in the repository, in Env, or in Command, the words of the job's command.
	IgnoreProse bool
	Command     []string
	// Narrow is the command of a check whose toolchain may say which files count.
	Narrow *cmdline.Command
	// Since lets a reading use any look at the files that began after it. Default: now.
	Since time.Time
	// Env is the caller's environment. If it is empty, this process's is used.
	Env program.Env

	// patience is the time up to which a reading waits for a toolchain.
	patience time.Time
}

// Source reads workspaces. It is safe for concurrent use.
type Source struct {
	ctx   context.Context
	stop  context.CancelFunc
	work  sync.WaitGroup
	store *store
	pool  *pool
	// asking limits the toolchains that run at once.
	asking *semaphore.Weighted

	mu sync.Mutex
	// jobs holds the tasks that are tracked.
	jobs map[task.ID]*job
	// busy has a channel for each task that is being worked on, closed at the end.
	busy map[task.ID]chan struct{}
}

// New returns a Source, which must be closed.
func New(options Options) *Source {
	dir := options.StateDir
	// The directory must exist for its symlinks to be resolved. If it cannot be
	// made, Snapshot says so.
	_ = os.MkdirAll(dir, 0o700)
	if resolved, err := realPath(dir); err == nil {
		dir = resolved
	}
	s := &Source{
		store: &store{dir: filepath.Join(dir, storeDir), loaded: map[envelope.Digest]weak.Pointer[manifest]{}},
		pool:  newPool(dir), jobs: map[task.ID]*job{}, busy: map[task.ID]chan struct{}{},
	}
	s.asking = semaphore.NewWeighted(maxAskingAtOnce)
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close stops all tracking. Each task's journal says up to when it was watched.
func (s *Source) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.work.Wait()
	for id := range s.tracked() {
		s.release(context.Background(), id)
	}
	return s.pool.close()
}

// Rehash compares the workspace with the task's baseline. The digest is the
// baseline's if nothing counts as changed.
func (s *Source) Rehash(ctx context.Context, scope Scope) (envelope.Reading, error) {
	scope.patience = patienceOf(ctx)
	return s.within(ctx, scope.Task, func(ctx context.Context) (envelope.Reading, error) { return s.compare(ctx, scope, false) })
}

// Verify is Rehash that looks at every file, whatever the watcher has seen.
func (s *Source) Verify(ctx context.Context, scope Scope) (envelope.Reading, error) {
	scope.patience = patienceOf(ctx)
	return s.within(ctx, scope.Task, func(ctx context.Context) (envelope.Reading, error) { return s.compare(ctx, scope, true) })
}

// JobEnded sets the time after which a file that is changed and restored no
// longer counts. The first call holds. If it is lost, all time counts.
func (s *Source) JobEnded(id task.ID, at time.Time) {
	if j, err := s.load(id); err == nil {
		s.pool.watcher.flush()
		j.end(at)
		j.save()
	}
}

// Resume tracks a task again after a restart. If it cannot, Rehash says why.
func (s *Source) Resume(scope Scope) {
	_ = s.briefly(scope.Task, func(ctx context.Context) error {
		j, err := s.load(scope.Task)
		if err != nil {
			return err
		}
		s.keep(scope.Task, j)
		_, err = s.compare(ctx, scope, false)
		return err
	})
}

// Release stops tracking a task. Rehash and Verify still work.
func (s *Source) Release(id task.ID) {
	_ = s.briefly(id, func(ctx context.Context) error {
		s.release(ctx, id)
		return nil
	})
}

// Forget deletes what is stored for a task.
func (s *Source) Forget(id task.ID) error {
	return s.briefly(id, func(ctx context.Context) error {
		s.release(ctx, id)
		first, _, _ := s.store.read(id)
		return s.store.remove(id, first.Parts)
	})
}

func (s *Source) briefly(id task.ID, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := s.within(ctx, id, func(ctx context.Context) (envelope.Reading, error) { return envelope.Reading{}, do(ctx) })
	return err
}

// within does one piece of work on a task at a time, in order of arrival. It
// returns when ctx ends, even if the file system hangs.
func (s *Source) within(ctx context.Context, id task.ID, do func(context.Context) (envelope.Reading, error)) (envelope.Reading, error) {
	if err := errors.Join(id.Validate(), ctx.Err()); err != nil {
		return envelope.Reading{}, err
	}
	var reading envelope.Reading
	var err error
	s.mu.Lock()
	if s.ctx.Err() != nil {
		s.mu.Unlock()
		return envelope.Reading{}, errClosed
	}
	before, done := s.busy[id], make(chan struct{})
	s.busy[id] = done
	s.work.Go(func() {
		defer close(done)
		work, cancel := context.WithTimeout(s.ctx, maxWork)
		defer cancel()
		if before != nil {
			<-before
		}
		reading, err = do(work)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.busy[id] == done {
			delete(s.busy, id)
		}
	})
	s.mu.Unlock()
	select {
	case <-done:
		return reading, err
	case <-ctx.Done():
		return envelope.Reading{}, fmt.Errorf("the files were not read in time: %w", ctx.Err())
	}
}
