package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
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
			reap, err := l.launch(dir)
			defer reap()
			if dir.Has(home.LaunchClaim) {
				awaitSupervisor(ctx, dir)
				continue
			}
			if err.Error() == errTaken.Error() {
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
	return func() { go func() { _ = cmd.Wait() }() }, errors.New(cmp.Or(string(bytes.TrimSpace(said)), "it ended without a word"))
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

// settle writes the exit record of a job that no supervisor watches over: lost
// if it was launched, else unlaunched. It reports whether there is a record now.
func settle(dir home.TaskDir, unlaunched task.Outcome) (bool, error) {
	if dir.Has(home.ExitFile) {
		return true, nil
	}
	lock := newLock(dir)
	if locked, err := lock.TryLock(); !locked {
		return false, err
	}
	defer func() { _ = lock.Unlock() }()
	if dir.Has(home.ExitFile) {
		return true, nil
	}
	dir.Home().MakeRoom()
	won, err := dir.Claim(home.LaunchClaim)
	if err != nil {
		return false, err
	}
	exit := Exit{Outcome: unlaunched}
	if !won {
		exit.Outcome = abandon(dir)
	}
	exit.Outcome.EndedAt = time.Now().UTC()
	if log, err := os.Stat(dir.Path(home.LogFile)); err == nil {
		exit.LogSize = log.Size()
	}
	if err := home.Publish(dir, home.ExitFile, exit); err != nil {
		return false, fmt.Errorf("write the exit record: %w", err)
	}
	return true, nil
}

// abandon ends what is left of a job whose supervisor is gone. With nobody to
// take its output or its exit code, it could only act unseen.
func abandon(dir home.TaskDir) task.Outcome {
	job, err := home.Read[identity](dir, home.JobFile)
	if err == nil && job.Boot != bootID() {
		return task.Outcome{Kind: task.Lost, Detail: "The machine restarted while it ran. It was not started again."}
	}
	// A PID proves nothing once its process has ended, not even as the name of a
	// session. The variable that the job's processes inherit does.
	mark, marked := []byte("ROUSE_RESULT="+dir.Path(home.ResultFile)+"\x00"), map[int]uint64{}
	for _, p := range listProcesses() {
		if (p.pid == job.PID && p.start == job.Start) || bytes.Contains(environment(p.pid), mark) {
			marked[p.pid] = p.start
		}
	}
	survivors := endTree(func(all []process) []process {
		var tree []process
		for _, p := range all {
			if start, ok := marked[p.pid]; ok && start == p.start {
				tree = append(append(tree, p), treeOf(all, p.pid, p.sessionIf(job.PID), dir.Home())...)
			}
		}
		return tree
	})
	detail := "Its supervisor vanished, so its exit code is not known. It was not started again. " + describeSurvivors(survivors)
	return task.Outcome{Kind: task.Lost, Detail: strings.TrimSpace(detail)}
}

// sessionIf returns the process's session if it is the given one, and else one that nobody has.
func (p process) sessionIf(session int) int {
	if session == 0 || p.session != session {
		return -1
	}
	return session
}
