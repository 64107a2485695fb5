package supervisor

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

// recordUnwatched writes the exit record of a job that no supervisor watches over: lost
// if it was launched, else unlaunched. It reports whether there is a record now.
func recordUnwatched(dir home.TaskDir, unlaunched task.Outcome) (bool, error) {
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
	request, _ := dir.Request()
	family := &family{dir: dir, job: job}
	survivors, forced := endTree(func(all []process) []process { return family.members(all, false) }, request.Spec.GraceOrDefault().Std())
	detail := "Its supervisor vanished, so its exit code is not known. It was not started again. " + describeSurvivors(survivors)
	return task.Outcome{Kind: task.Lost, Forced: forced, Detail: strings.TrimSpace(detail)}
}
