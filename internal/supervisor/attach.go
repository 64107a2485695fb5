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

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

const (
	launchAttempts = 3
	// contendedPause paces the rare moments when another process holds the lock but no FIFO.
	contendedPause = 5 * time.Millisecond
	// rivalPause is longer, since each try costs a process.
	rivalPause = 100 * time.Millisecond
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
	for launches := 0; ctx.Err() == nil; {
		if exit, err := home.Read[Exit](dir, home.ExitFile); !errors.Is(err, fs.ErrNotExist) {
			return exit, err
		}
		if !dir.Has(home.LaunchClaim) {
			dir.Home().KeepReserve()
			if callStandby(dir) {
				continue
			}
			reap, err := l.launch(dir)
			defer reap()
			if dir.Has(home.LaunchClaim) {
				awaitSupervisor(ctx, dir)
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
			if _, err := settle(dir, task.Outcome{Kind: task.NotStarted, Detail: "its supervisor could not start: " + err.Error()}); err != nil {
				return Exit{}, err
			}
		}
		awaitSupervisor(ctx, dir)
		if settled, err := settle(dir, task.Outcome{}); err != nil {
			return Exit{}, err
		} else if !settled {
			time.Sleep(contendedPause)
		}
	}
	return Exit{}, ctx.Err()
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

// awaitSupervisor returns when no supervisor holds the FIFO open, or ctx ends.
func awaitSupervisor(ctx context.Context, dir home.TaskDir) {
	alive, err := os.OpenFile(dir.Path(aliveFIFO), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer alive.Close()
	awaitHangUp(ctx, alive)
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
		settled, err := settle(dir, task.Outcome{Kind: task.Cancelled, Detail: "It was cancelled before it started."})
		if settled || err != nil {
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
