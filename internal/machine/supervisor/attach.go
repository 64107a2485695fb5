package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	launchAttempts = 3
	// contendedPause paces the rare moments when another process holds the lock but no FIFO.
	contendedPause = 5 * time.Millisecond
	// rivalPause is longer, since each try costs a process.
	rivalPause = 100 * time.Millisecond
	// lookAgain bounds the wait for a word from the supervisor. Another reader may
	// have taken it, and on macOS nothing tells of a supervisor that was killed.
	lookAgain = 2 * time.Second
)

// Launcher is the worker's side of the protocol.
type Launcher struct {
	// Argv starts a supervisor, once the task's directory is appended.
	Argv []string
	// Env is the supervisor's own environment, never the job's.
	Env []string
}

// Run starts the job unless it has been started, and returns its exit record.
// The end of ctx leaves the job running.
func (l Launcher) Run(ctx context.Context, dir home.TaskDir) (Exit, error) {
	exit, _, err := l.RunUntil(ctx, dir)
	return exit, err
}

// RunUntil is Run that returns early with an event of one of the kinds. The exit
// record then has no outcome, unless the job has ended since the event.
func (l Launcher) RunUntil(ctx context.Context, dir home.TaskDir, kinds ...EventKind) (Exit, *Event, error) {
	for launches := 0; ctx.Err() == nil; {
		// The exit record is read first, since no event is recorded after it.
		exit, err := home.Read[Exit](dir, home.ExitFile)
		if event := firstEvent(dir, kinds, err == nil); event != nil {
			return exit, event, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return exit, nil, err
		}
		if !dir.Has(home.LaunchClaim) {
			dir.Home().KeepReserve()
			if callStandby(dir) {
				continue
			}
			reap, err := l.launch(dir)
			defer reap()
			if dir.Has(home.LaunchClaim) {
				continue
			}
			if errors.Is(err, errTaken) {
				// A rival that is slow to make its claim is no failure to start.
				time.Sleep(rivalPause)
				continue
			}
			if launches++; launches < launchAttempts {
				time.Sleep(contendedPause)
				continue
			}
			if _, err := recordUnwatched(dir, task.Outcome{Kind: task.NotStarted, Detail: "its supervisor could not start: " + err.Error()}); err != nil {
				return Exit{}, nil, err
			}
		}
		if gone := awaitSupervisor(ctx, dir); !gone {
			continue
		}
		if recorded, err := recordUnwatched(dir, task.Outcome{}); err != nil {
			return Exit{}, nil, err
		} else if !recorded {
			time.Sleep(contendedPause)
		}
	}
	return Exit{}, nil, ctx.Err()
}

// launch starts a supervisor and returns once it has made the claim or given
// up. The error says why, should the claim be missing.
func (l Launcher) launch(dir home.TaskDir) (reap func(), failure error) {
	cmd := exec.Command(l.Argv[0], append(l.Argv[1:len(l.Argv):len(l.Argv)], string(dir))...)
	// One job needs one processor, and each further one costs threads and memory.
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(slices.Clip(l.Env), "GOMAXPROCS=1"), "/", &syscall.SysProcAttr{Setsid: true}
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return func() {}, err
	}
	said, _ := io.ReadAll(ready)
	_ = ready.Close()
	// Waiting only after the job has ended spares a thread for each running job.
	reap = func() { go func() { _ = cmd.Wait() }() }
	if string(said) == takenMark {
		return reap, errTaken
	}
	return reap, errors.New(cmp.Or(string(bytes.TrimSpace(said)), "it ended without a word"))
}

// awaitSupervisor waits for a word from the supervisor, and reports whether it is gone.
// The runtime's poller waits, so a thousand jobs cost no thousand threads.
func awaitSupervisor(ctx context.Context, dir home.TaskDir) (gone bool) {
	// On macOS, os.OpenFile would keep a FIFO away from the poller.
	fd, err := syscall.Open(dir.Path(aliveFIFO), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	alive := os.NewFile(uintptr(fd), aliveFIFO)
	defer alive.Close()
	_ = alive.SetReadDeadline(time.Now().Add(lookAgain))
	defer context.AfterFunc(ctx, func() { _ = alive.SetReadDeadline(time.Now()) })()
	_, err = alive.Read(make([]byte, 1))
	return err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
}

// Watched reports whether a supervisor is watching over the job.
func Watched(dir home.TaskDir) bool {
	control, err := openControl(dir)
	if err == nil {
		_ = control.Close()
	}
	return err == nil && !dir.Has(home.ExitFile)
}

// openControl fails unless a supervisor holds the other end.
func openControl(dir home.TaskDir) (*os.File, error) {
	return os.OpenFile(dir.Path(controlFIFO), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

// Stop cancels the job, or takes its claim so that it never starts. It returns
// once the request is made; the exit record follows.
func Stop(ctx context.Context, dir home.TaskDir) error {
	for ctx.Err() == nil {
		recorded, err := recordUnwatched(dir, task.Outcome{Kind: task.Cancelled, Detail: "It was cancelled before it started."})
		if recorded || err != nil {
			return err
		}
		if control, err := openControl(dir); err == nil {
			_, err = control.Write([]byte{1})
			if errors.Join(err, control.Close()) == nil && dir.Has(home.LaunchClaim) {
				return nil
			}
		}
		time.Sleep(contendedPause)
	}
	return ctx.Err()
}
