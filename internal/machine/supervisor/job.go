package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// signalBase is what shells add to a signal's number to make an exit code.
const signalBase = 128

type job struct {
	startedAt time.Time
	spec      task.Spec
	// searcher is nil unless the job has a --wake-on.
	searcher *lineSearcher
	// stream identifies the job's stdin, if that is its caller's own.
	stream   fs.FileInfo
	hasInput bool
	// memory is nil for a job that Rouse did not start.
	memory *memoryWatch
	// unmet names the caller's settings that the job could not be given.
	unmet []string
	// childless is closed once the whole tree has ended. It is nil where orphans are not adopted.
	childless chan struct{}
	// stopped is set once Rouse has ended the tree.
	stopped bool
	// output is nil for an adopted job, unless it is followed.
	output *output
	// agentLog is set for an agent's own job, which is only followed.
	agentLog *agentLog
	// exited gets nil if the status is not known.
	exited chan *syscall.WaitStatus
	tree   func(all []process) []process
}

// start launches the job as its caller would have, but with no terminal.
func start(dir home.TaskDir, stoodBy bool) (*job, error) {
	request, err := dir.Request()
	if err != nil {
		return nil, fmt.Errorf("its request cannot be read: %w", err)
	}
	j := &job{spec: request.Spec, startedAt: time.Now(), exited: make(chan *syscall.WaitStatus, 1)}
	if j.searcher, err = searcherFor(dir, j.spec); err != nil {
		return nil, err
	}
	if j.spec.Followed() != nil {
		return j, j.follow(dir, request.LogCap)
	}
	if j.spec.Adopted != nil {
		j.adopt(dir.Home())
		return j, nil
	}
	caller, err := dir.Caller()
	if err != nil {
		return nil, fmt.Errorf("its environment cannot be read: %w", err)
	}
	spec, env := request.Spec, jobEnv(dir, caller.Env).With("ROUSE_TASK", string(request.Spec.ID))
	if _, err := os.Stat(spec.Dir); err != nil {
		return nil, fmt.Errorf("its directory %s cannot be entered: %w", spec.Dir, errors.Unwrap(err))
	}
	input, err := openInput(dir, request, stoodBy)
	if err != nil {
		return nil, fmt.Errorf("its input cannot be read: %w", err)
	}
	defer input.Close()
	j.hasInput, j.memory = request.Streamed || dir.Has(home.InputFile), watchMemory(dir.ID())
	if request.Streamed {
		j.stream, _ = input.Stat()
	}
	out, pipe, err := capture(dir, request.LogCap, j.searcher)
	if err != nil {
		return nil, fmt.Errorf("its log cannot be created: %w", err)
	}
	defer pipe.Close()
	argv := spec.Argv
	if spec.Shell {
		argv = env.Pipefail(strings.Join(argv, " "))
	}
	j.startedAt = time.Now()
	if j.output = out; adoptOrphans() {
		j.childless = make(chan struct{})
	}
	pid, unmet, err := spawn(argv, spec.Dir, env, caller, input, pipe)
	if err != nil {
		return nil, err
	}
	j.unmet = unmet
	family := &family{dir: dir, job: identify(pid)}
	// Without this record, only a job that loses its supervisor goes unstopped.
	_ = home.Write(dir, home.JobFile, family.job)
	j.tree = func(all []process) []process {
		return treeOf(all, dir.Home(), func(p process) bool { return p.parent == os.Getpid() })
	}
	if j.childless == nil {
		j.tree = func(all []process) []process { return family.members(all, true) }
		go family.follow()
	}
	go j.reap(pid)
	return j, nil
}

// jobEnv adds the one thing that the caller's environment needs for a pipe:
// Python would hold back its output, and lose it if the job is stopped.
func jobEnv(dir home.TaskDir, env program.Env) program.Env {
	if !env.Has("PYTHONUNBUFFERED") {
		env = env.With("PYTHONUNBUFFERED", "1")
	}
	return dir.TaskEnv(env)
}

// reap collects the job's first process, and its orphans where those become ours.
func (j *job) reap(main int) {
	awaited := main
	if j.childless != nil {
		awaited = -1
		defer close(j.childless)
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(awaited, &status, 0, nil)
		if pid == main {
			j.exited <- &status
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// await returns when the job has ended, by itself or at our hand.
func (j *job) await(cancelled <-chan struct{}, stop <-chan os.Signal) task.Outcome {
	if j.agentLog != nil {
		return j.awaitFollowed(cancelled, stop)
	}
	var deadline <-chan time.Time
	if j.spec.Timeout > 0 {
		deadline = time.After(j.spec.Timeout.Std())
	}
	select {
	case status := <-j.exited:
		return j.outcome(status)
	case <-cancelled:
		return j.end(task.Cancelled, "")
	case <-deadline:
		return j.end(task.TimedOut, "It was stopped at its time-out of "+j.spec.Timeout.String()+".")
	case received := <-stop:
		outcome := j.end(task.Killed, "Its supervisor was told to stop, as in a shutdown.")
		outcome.Signal = unix.SignalName(received.(syscall.Signal))
		return outcome
	}
}

// end stops the whole tree. The kind says why, whatever code the job exits with.
func (j *job) end(kind task.OutcomeKind, detail string) task.Outcome {
	j.stopped = true
	survivors, forced := endTree(j.tree, j.spec.GraceOrDefault().Std())
	var outcome task.Outcome
	select {
	case status := <-j.exited:
		outcome = j.outcome(status)
	case <-time.After(killGrace):
		outcome = j.outcome(nil)
	}
	outcome.Kind, outcome.Forced, outcome.Detail = kind, forced, strings.TrimSpace(detail+" "+describeSurvivors(survivors))
	return outcome
}

// conclude waits for the last of the output, and adds to the outcome what else its reader must know.
func (j *job) conclude(dir home.TaskDir, outcome task.Outcome) Exit {
	exit := Exit{Outcome: outcome}
	if j.output == nil {
		return exit
	}
	add := func(remark string) { exit.Outcome.Detail = strings.TrimSpace(exit.Outcome.Detail + " " + remark) }
	if exit.LogSize, exit.Unlogged = j.output.flush(); len(exit.Unlogged) > 0 {
		add("The disk was full, so its log is incomplete.")
	}
	add(j.explainEnd(&exit.Outcome, dir.Path(home.LogFile)))
	exit.Outcome.LeftRunning = j.leftRunning(outcome.EndedAt.Add(lingerGrace))
	if exit.Outcome.LeftRunning == nil && j.childless == nil && !j.output.endsWithin(lingerGrace) {
		add("A process that it started is still running and holds its output open, but could not be identified.")
	}
	if len(j.unmet) > 0 {
		add("The worker could not give it its caller's " + strings.Join(j.unmet, ", ") + ": run `starter daemon stop` to get a new worker.")
	}
	return exit
}

// leftRunning returns what a job that ended by itself has left behind. Processes
// that are on their way out, such as a server that it has just killed, get until the deadline.
func (j *job) leftRunning(deadline time.Time) *task.LeftRunning {
	if j.stopped {
		return nil
	}
	if j.childless != nil {
		select {
		case <-j.childless:
			return nil
		case <-time.After(time.Until(deadline)):
		}
	}
	left := j.tree(listProcesses())
	for ; len(left) > 0 && time.Now().Before(deadline); left = j.tree(listProcesses()) {
		time.Sleep(treePoll)
	}
	if len(left) == 0 {
		return nil
	}
	named := &task.LeftRunning{Count: len(left)}
	for _, p := range left[:min(len(left), task.MaxLeftNamed)] {
		named.First = append(named.First, p.named())
	}
	return named
}

func (j *job) outcome(status *syscall.WaitStatus) task.Outcome {
	outcome := task.Outcome{StartedAt: j.startedAt.UTC(), EndedAt: time.Now().UTC()}
	switch {
	case status == nil:
		outcome.Kind, outcome.Detail = task.Ended, "Its exit code is not known, since Rouse did not start it."
	case status.Signaled():
		outcome.Kind, outcome.Signal = task.Killed, unix.SignalName(status.Signal())
		outcome.ExitCode = new(signalBase + int(status.Signal()))
	case status.ExitStatus() == 0:
		outcome.Kind, outcome.ExitCode = task.Succeeded, new(0)
	default:
		outcome.Kind, outcome.ExitCode = task.Failed, new(status.ExitStatus())
	}
	return outcome
}
