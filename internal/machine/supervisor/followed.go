package supervisor

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	followedPoll = 50 * time.Millisecond
	// lastLineAge is how long a last line must have stood to be the agent's, since
	// a job can print one like it. It takes unseenLastLineAge if the job's process cannot be seen.
	lastLineAge       = 100 * time.Millisecond
	unseenLastLineAge = 400 * time.Millisecond
	// agentPatience is how long the agent may take to write its last line, or to exit after it has killed its jobs.
	agentPatience = 5 * time.Second

	diedWithSession = "It died with the Claude Code session that started it, so it has no result. A job from `starter run` outlives its session."
)

// FindFollowed describes the background job of an agent's process that writes to
// output, and that began no later than startedAt. The job has no PID if it has ended already, or if this system does not show open files.
func FindFollowed(agentPID int, output string, startedAt time.Time) (*task.Process, error) {
	agent, ok := findProcess(agentPID)
	if !ok {
		return nil, fmt.Errorf("its agent's process (%d) cannot be found", agentPID)
	}
	file, err := os.Stat(output)
	if err != nil {
		return nil, err
	}
	found := &task.Process{Followed: &task.Followed{Output: output, StartedAt: startedAt.UTC(), AgentPID: agent.pid, AgentStart: agent.start}}
	for _, p := range listProcesses() {
		if p.parent != agent.pid {
			continue
		}
		if stdout, err := os.Stat(inspect(p.pid).TailFile); err == nil && os.SameFile(stdout, file) {
			found.PID, found.Start = p.pid, p.start
			// Start times are counted from the boot, so this process's own stands for now.
			age := time.Duration(identify(os.Getpid()).Start-p.start) * startUnit
			if began := time.Now().Add(-age); began.Before(startedAt) {
				found.Followed.StartedAt = began.UTC()
			}
		}
	}
	return found, nil
}

func isAlive(pid int, start uint64) bool {
	p, ok := findProcess(pid)
	return ok && p.start == start
}

// follow observes a job that an agent runs, and copies its output to the task's log.
func (j *job) follow(dir home.TaskDir, logCap int64) (err error) {
	followed := j.spec.Followed()
	j.agentLog = &agentLog{}
	if j.agentLog.file, err = os.Open(followed.Output); err != nil {
		return fmt.Errorf("Claude Code started it, but Rouse cannot read its output: %w", err) //nolint:staticcheck // It begins with a name.
	}
	if j.output, j.agentLog.copy, err = capture(dir, logCap, j.searcher); err != nil {
		return fmt.Errorf("its log cannot be created: %w", err)
	}
	j.startedAt = followed.StartedAt
	j.adopt(dir.Home())
	return nil
}

// awaitFollowed is await for a followed job, which gets a signal only if its task is cancelled.
func (j *job) awaitFollowed(cancelled <-chan struct{}, stop <-chan os.Signal) task.Outcome {
	defer j.agentLog.close()
	process, followed := *j.spec.Adopted, j.spec.Followed()
	// jobSeen and agentSeen are when each process was last known to run.
	for jobSeen, agentSeen := time.Now(), time.Now(); ; {
		// The line is read first. If the job still runs after that, the job itself printed it.
		line := j.agentLog.read()
		if isAlive(followed.AgentPID, followed.AgentStart) {
			agentSeen = time.Now()
		}
		if isAlive(process.PID, process.Start) {
			jobSeen = time.Now()
			j.agentLog.disown(line)
		} else if outcome, over := j.followedOutcome(line, jobSeen, agentSeen); over {
			return outcome
		}
		select {
		case <-cancelled:
			if process.PID == 0 {
				return j.end(task.Cancelled, "Rouse cannot see its process, and has only stopped following it. Stop it in Claude Code.")
			}
			return j.end(task.Cancelled, "")
		case <-stop:
			j.stopped = true
			return j.outcomeAt(task.Lost, "Rouse stopped following it, as in a shutdown, and did not stop the job.", time.Now())
		case <-time.After(followedPoll):
		}
	}
}

// followedOutcome says how a job ended whose process is not to be seen, or that it is too early to tell.
func (j *job) followedOutcome(line lastLine, jobSeen, agentSeen time.Time) (outcome task.Outcome, over bool) {
	followed, unseen := j.spec.Followed(), j.spec.Adopted.PID == 0
	sessionOver := !isAlive(followed.AgentPID, followed.AgentStart)
	if line.kind != noLastLine {
		age := time.Since(line.writtenAt).Abs()
		switch {
		case age < lastLineAge || (unseen && age < unseenLastLineAge):
			return outcome, false
		case line.kind == exited:
			return j.withOwnExitCode(j.exitOutcome(line)), true
		case line.kind == killed && sessionOver:
			return j.outcomeAt(task.Killed, diedWithSession, line.writtenAt), true
		case line.kind == killed:
			return j.outcomeAt(task.Cancelled, "Claude Code stopped it.", line.writtenAt), age > agentPatience
		}
		return j.outcomeAt(task.Ended, "It outlived its Claude Code session, so its exit code is not known.", line.writtenAt), true
	}
	switch {
	case unseen:
		const unknown = "Its Claude Code session has ended, and Rouse cannot see what became of it."
		return j.outcomeAt(task.Lost, unknown, agentSeen), time.Since(agentSeen) > agentPatience
	case time.Since(jobSeen) < agentPatience:
		return outcome, false
	}
	// The system may know what the agent did not say.
	if outcome = j.outcome(<-j.exited); outcome.Kind == task.Ended {
		outcome.Detail = "Claude Code did not record its exit code."
	}
	outcome = j.withOwnExitCode(outcome)
	if outcome.EndedAt = jobSeen.UTC(); sessionOver {
		outcome.Detail = strings.TrimSpace("Its Claude Code session ended while it ran. " + outcome.Detail)
	}
	return outcome, true
}

// exitOutcome prefers the system's word, since Claude Code gives a job that a signal ended a code of its own making.
func (j *job) exitOutcome(line lastLine) task.Outcome {
	outcome := j.outcomeAt(task.Failed, "", line.writtenAt)
	if status := <-j.exited; status != nil {
		known := j.outcome(status)
		outcome.Kind, outcome.ExitCode, outcome.Signal = known.Kind, known.ExitCode, known.Signal
	} else if outcome.ExitCode = &line.code; line.code == 0 {
		outcome.Kind = task.Succeeded
	}
	return outcome
}

// outcomeAt is an outcome that has no exit code yet.
func (j *job) outcomeAt(kind task.OutcomeKind, detail string, endedAt time.Time) task.Outcome {
	// A job can end before the hook that tells of its start has run.
	startedAt := j.startedAt
	if endedAt.Before(startedAt) {
		startedAt = endedAt
	}
	return task.Outcome{Kind: kind, Detail: detail, StartedAt: startedAt.UTC(), EndedAt: endedAt.UTC()}
}
