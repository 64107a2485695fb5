package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
)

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
	request, _ := dir.Request()
	survivors, forced := endTree(func(all []process) []process {
		var tree []process
		for _, p := range all {
			if start, ok := marked[p.pid]; ok && start == p.start {
				tree = append(append(tree, p), treeOf(all, p.pid, p.sessionIf(job.PID), dir.Home())...)
			}
		}
		return tree
	}, request.Spec.GraceOrDefault().Std())
	detail := "Its supervisor vanished, so its exit code is not known. It was not started again. " + describeSurvivors(survivors)
	return task.Outcome{Kind: task.Lost, Forced: forced, Detail: strings.TrimSpace(detail)}
}

// sessionIf returns the process's session if it is the given one, and else one that nobody has.
func (p process) sessionIf(session int) int {
	if session == 0 || p.session != session {
		return -1
	}
	return session
}
