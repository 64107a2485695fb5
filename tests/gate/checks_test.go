package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// check runs a line as a check, to its end.
func (u user) check(line string, flags ...string) {
	u.T.Helper()
	u.Done(u.Run(append(flags, "--kind", "check", "--shell", "--", line)...))
}

// listsChecks compares `starter checks` with rows of the form "BRANCH: TITLE: RESULT, FRESHNESS".
func (u user) listsChecks(want ...string) []task.Task {
	u.T.Helper()
	tasks := rig.JSON[[]task.Task](u.Home, "checks")
	require.NotNil(u.T, tasks, "no checks are an empty array")
	var rows []string
	for _, t := range tasks {
		freshness, _ := t.Freshness()
		rows = append(rows, fmt.Sprintf("%s: %s: %s, %s", t.Checkout.Branch, t.CheckTitle(), t.CheckResult(), freshness))
	}
	require.Equal(u.T, want, rows)
	return tasks
}

func (u user) onMain() {
	u.T.Helper()
	u.Repo(map[string]string{"a.go": "good", "api/a.go": "bad"})
	u.Shell("git checkout -q -B main")
}

func TestTheLastResultOfEachCheck(t *testing.T) {
	t.Parallel()
	const test = "grep -q good a.go"
	cases{
		"goes stale with an edit, and is replaced by the next run": func(u user) {
			u.onMain()
			u.Done(u.Run("--", "echo", "no check"))
			u.listsChecks()
			u.check(test)
			u.check(test, "--dir", "api")
			u.listsChecks("main: "+test+" (in api): failed, current", "main: "+test+": passed, current")
			u.Write("a.go", "bad")
			u.listsChecks("main: "+test+" (in api): failed, stale", "main: "+test+": passed, stale")
			assert.Contains(u.T, u.Must("checks").Stdout, "a.go")

			// Another session, and the same words without a shell, give the same check.
			last := u.Done(u.With("ROUSE_SESSION=other").Run(append([]string{"--kind", "check", "--"}, strings.Fields(test)...)...)).ID
			tasks := u.listsChecks("main: "+test+": failed, current", "main: "+test+" (in api): failed, stale")
			assert.Equal(u.T, last, tasks[0].ID)
			for _, t := range u.listsChecks("main: "+test+": failed, current", "main: "+test+" (in api): failed, stale") {
				assert.True(u.T, t.Unread && !t.SessionHas, "listing marks nothing")
			}
		},
		"is kept for each branch and work tree": func(u user) {
			u.onMain()
			u.check(test)
			u.Shell("git checkout -q -b broken && echo bad >a.go && git commit -qam break")
			u.check(test)
			u.listsChecks("broken: "+test+": failed, current", "main: "+test+": passed, stale")
			u.Shell("git checkout -q main && echo nested >>.git/info/exclude && git worktree add -q -b side nested")
			u.check("cd nested && "+test, "--title", "test")
			u.check("true")
			u.listsChecks("main: true: passed, current", "main: "+test+": passed, current", "broken: "+test+": failed, stale")
			assert.Contains(u.T, u.Must("checks", "--all").Stdout, "/nested on side\n")
			u.Work += "/nested/api"
			u.listsChecks("side: test: passed, current")
		},
		"is that of the last dispatch that ran to its end": func(u user) {
			u.onMain()
			latch := u.Latch()
			line := `if [ -n "$SLOW" ]; then ` + latch.Wait() + "; exit 1; fi"
			slowly := func() task.ID {
				return u.With("SLOW=1").Run("--kind", "check", "--title", "test", "--shell", "--", line)
			}
			older := slowly()
			u.check(line, "--title", "test")
			cancelled := slowly()
			u.listsChecks("main: test: passed, current")
			u.Must("cancel", string(cancelled))
			u.Done(cancelled)
			latch.Open()
			u.Done(older)
			u.listsChecks("main: test: passed, current")
		},
		"is not called current if a change could be missed": func(u user) {
			u.check("true")
			u.listsChecks(": true: passed, unverified")
			u.onMain()
			u.check("true", "--no-workspace")
			u.check(test, "--apply", "true")
			u.check("cd "+u.T.TempDir()+" && ls", "--title", "build")
			u.listsChecks("main: build: passed, unverified", "main: "+test+": passed, unverified", "main: true: passed, unverified", ": true: passed, unverified")
		},
		"is current after its conversation is cleared": func(u user) {
			u.onMain()
			u.check(test)
			u.Must("session", "clear", u.session)
			u.listsChecks("main: " + test + ": passed, current")
		},
		"widens no accept": func(u user) {
			u.onMain()
			job := u.start("true", "--kind", "check", "--title", "test", "--apply", "touch applied")
			u.Write("a.go", "told of")
			require.True(u.T, job.finish().AwaitsDecision())
			u.Write("b.go", "only listed")
			assert.Contains(u.T, u.listsChecks("main: test: passed, stale")[0].Account(), "b.go")
			assert.True(u.T, u.accept(job.id).AwaitsDecision())
			assert.False(u.T, u.Exists("applied"))
		},
	}.run(t, rig.New(t))
}
