package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/inherit"
)

// A supervisor stands by when it must start before its job is due. Either the
// job's input is a stream, which it holds, or the caller of `run` has started it,
// because the worker could not give the job the caller's priority, limits or
// groups. It waits on a FIFO in the task's directory until the worker calls.

const (
	standbyFlag = "--standby"
	// standbyFD is the FIFO, which is opened for the supervisor so that no word from the worker can be missed.
	standbyFD = 3
	// streamFD is the job's input, if that is a stream.
	streamFD    = 4
	standbyPoll = 500 * time.Millisecond
	// standbyPatience is how long a supervisor that stands by has to make its claim.
	standbyPatience = 10 * time.Second
)

// Announce tells callers what this process can pass on to the jobs that it launches.
func Announce(h home.Home) error { return h.WriteOrigin(inherit.Self()) }

// StandBy starts a supervisor for the task whose files are in staged, and will be
// in dir when its job is due. stream is the job's stdin, or nil.
func (l Launcher) StandBy(staged, dir home.TaskDir, stream *os.File) error {
	fifo, err := openFIFO(staged.Path(home.StandbyFIFO))
	if err != nil {
		return err
	}
	defer fifo.Close()
	// The shell leaves at once, so the supervisor is no descendant of this process.
	// An agent that ends a command with all its descendants would end the job too.
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", `"$@" &`, "sh"}, l.Argv, []string{standbyFlag, dir.Path()})...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(slices.Clip(l.Env), "GOMAXPROCS=1"), "/", &syscall.SysProcAttr{Setsid: true}
	if cmd.ExtraFiles = []*os.File{fifo}; stream != nil {
		cmd.ExtraFiles = append(cmd.ExtraFiles, stream)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("start the job's supervisor: %w", err)
	}
	return nil
}

// openInput opens the job's stdin. Only a supervisor that has stood by has a stream.
func openInput(dir home.TaskDir, request home.Request, stoodBy bool) (*os.File, error) {
	switch {
	case !request.Streamed:
		return dir.OpenInput()
	case !stoodBy:
		return nil, errors.New("it was a pipe, which was lost while the job waited for its turn, as in a reboot. Input that is given with --stdin is kept")
	}
	syscall.CloseOnExec(streamFD)
	return os.NewFile(streamFD, "stdin"), nil
}

// awaitCall reports whether the worker has called for the job. It gives up once the
// task has been refused, or has ended without a launch.
func awaitCall(dir home.TaskDir) bool {
	syscall.CloseOnExec(standbyFD)
	fifo, called := os.NewFile(standbyFD, home.StandbyFIFO), make(chan struct{})
	go func() {
		_, _ = fifo.Read(make([]byte, 1))
		close(called)
	}()
	for {
		select {
		case <-called:
			return true
		case <-time.After(standbyPoll):
		}
		own, err := fifo.Stat()
		if err != nil || own.Sys().(*syscall.Stat_t).Nlink == 0 {
			return false
		}
		// Until the worker admits the task, the FIFO is still where the caller staged it.
		if dir.Has(home.StandbyFIFO) && (dir.Has(home.LaunchClaim) || !dir.Has(home.CallerFile)) {
			return false
		}
	}
}

// callStandby has a supervisor that stands by launch the job, and reports whether the claim is made.
func callStandby(dir home.TaskDir) bool {
	fifo, err := os.OpenFile(dir.Path(home.StandbyFIFO), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer fifo.Close()
	for deadline := time.Now().Add(standbyPatience); !dir.Has(home.LaunchClaim); time.Sleep(contendedPause) {
		// Each further write shows whether the supervisor is still there.
		if _, err := fifo.Write([]byte{1}); err != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
