// Package supervisor runs one job under a detached process that owns its
// process tree, its log and its exit record.
//
// The files of the task directory are the whole protocol:
//
//   - lock is held for as long as a supervisor watches over the job;
//   - launch.claim is made once, under the lock, by the launch or by a cancel;
//   - alive is a FIFO that the supervisor holds open, so its end wakes the worker,
//     as does a byte on it. The worker removes it to say that it has the outcome;
//   - matched.json and stalled.json are the events of a running job;
//   - control is a FIFO on which a byte cancels the job, so no PID is trusted;
//   - standby is a FIFO on which a byte has a supervisor that was started early launch the job;
//   - exit.json is the truth about the job.
package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/scope"
	"github.com/rouse/rouse/task"
)

const (
	lockFile    = "lock"
	aliveFIFO   = "alive"
	controlFIFO = "control"

	// recordRetry paces the attempts to write the exit record to a full disk.
	recordRetry     = time.Second
	noticeHeadStart = 30 * time.Millisecond
)

var errTaken = errors.New("another process has the job")

// takenMark is how a supervisor tells its launcher errTaken. Anything else that it prints is a failure's text.
const takenMark = "\x00"

// Exit is the exit record.
type Exit struct {
	Outcome task.Outcome `json:"outcome"`
	// LogSize is the log's size when the job ended. Processes that it left
	// behind may write more, which is no part of its result.
	LogSize int64 `json:"log_size"`
	// Unlogged is the end of the output, when the disk had no room for it.
	Unlogged []byte `json:"unlogged,omitempty"`
}

// Main is the process that Launcher.Argv starts, given the arguments after those.
// It uses callWorker when it has recorded an event or the job's end, and no worker has taken that.
func Main(args []string, callWorker func(home.TaskDir)) {
	if len(args) > 3 && args[0] == execFlag {
		becomeProgram(args[1], args[2], args[3:])
		os.Exit(cannotExecute)
	}
	// A supervisor that its launcher has not detached does so itself.
	_, _ = syscall.Setsid()
	dir := home.TaskDir(args[len(args)-1])
	// Without a scope the job still runs, and shares the fate of whoever started this process.
	_ = scope.Enter("job-" + string(dir.ID()))
	stoodBy := args[0] == standbyFlag
	if stoodBy && !awaitCall(dir) {
		return
	}
	supervise(dir, stoodBy, func() { callWorker(dir) })
}

func supervise(dir home.TaskDir, stoodBy bool, callWorker func()) {
	lock, err := takeJobLock(dir)
	if errors.Is(err, errTaken) {
		fmt.Print(takenMark)
	} else if err != nil {
		fmt.Println(err)
	}
	// The launcher waits for stdout to end. Stderr leads nowhere.
	_ = unix.Dup2(unix.Stderr, unix.Stdout)
	if lock == nil {
		return
	}
	// These would end the supervisor and orphan the job. Catching them, unlike
	// ignoring them, leaves the job's own signals at their defaults.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)

	job, err := start(dir, stoodBy)
	if err != nil {
		lock.finish(Exit{Outcome: task.Outcome{Kind: task.NotStarted, Detail: err.Error(), EndedAt: time.Now().UTC()}}, callWorker)
		return
	}
	finishWatching := job.watch(dir, func(event Event) { lock.announce(event, callWorker) })
	allowSleep := func() {}
	// A job that is only followed was not entrusted to Rouse, and may be a server that never ends.
	if job.spec.Followed() == nil {
		allowSleep = holdOffSleep()
	}
	exit := job.conclude(dir, correctForAnotherUser(job.await(lock.cancelled(), stop), job.spec.Adopted))
	finishWatching()
	lock.finish(exit, callWorker)
	allowSleep()
	if job.output != nil {
		// A server that the job left running would die of a closed pipe.
		<-job.output.closed
	}
}
