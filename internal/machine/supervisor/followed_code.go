package supervisor

import (
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/task"
)

// withOwnExitCode drops an exit code that says nothing of a followed job's work, such
// as that of tail in `go test | tail`. The agent's shell runs the line without pipefail.
func (j *job) withOwnExitCode(outcome task.Outcome) task.Outcome {
	cover, found := cmdline.CoverOf(strings.Join(j.spec.Argv, " "))
	if !found || outcome.ExitCode == nil {
		return outcome
	}
	code, verb, owner := *outcome.ExitCode, "may be", "that of the line's last command"
	// Where grep looks for failures, it exits with 1 because there were none.
	if code != 0 && (code != 1 || cover.Program != "grep") {
		return outcome
	}
	if code == 0 && cover.Always {
		verb = "is"
	}
	if cover.Program != "" {
		owner = "`" + cover.Program + "`'s"
	}
	outcome.Kind, outcome.ExitCode = task.Ended, nil
	outcome.Detail = fmt.Sprintf("Exit code %d %s %s, so it does not say whether the job succeeded.", code, verb, owner)
	return outcome
}
