package gate

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

var project = map[string]string{"src/auth.go": "good\n", "docs/guide.md": "guide\n"}

const runTests = "grep -x good src/auth.go && echo PASS || { echo FAIL; false; }"

func TestStaleResults(t *testing.T) {
	cases{
		"failing tests, fixed meanwhile": func(u user) {
			u.Repo(map[string]string{"src/auth.go": "bad\n"})
			job := u.start(runTests)
			u.Write("src/auth.go", "good\n")
			verdict(u.T, job.finish(), envelope.Advisory, "src/auth.go changed")
			notice := u.Notice(job.id, task.NoticeResult)
			assert.Contains(u.T, notice.Text, "src/auth.go changed")
			assert.Contains(u.T, notice.Task.Tail, "FAIL")
		},
		"passing tests, a break committed meanwhile": func(u user) {
			u.Repo(project)
			job := u.start(runTests, "--title", "tests")
			u.Shell("echo bad >src/auth.go; git commit -qam break")
			verdict(u.T, job.finish(), envelope.Advisory, "src/auth.go changed")
			for _, text := range []string{u.Notice(job.id, task.NoticeResult).Text, u.Must("show", string(job.id)).Stdout} {
				headline, _, _ := strings.Cut(text, "\n")
				assert.Contains(u.T, headline, "advisory")
			}
		},
		"an untracked file and a symlink": func(u user) {
			u.Shell("ln -s src/auth.go current")
			u.Repo(project)
			u.Write("notes.txt", "one")
			job := u.start("true")
			u.Shell("echo two >notes.txt; ln -sfn docs/guide.md current")
			verdict(u.T, job.finish(), envelope.Advisory, "current changed", "notes.txt changed")
		},
		"the same bytes, a touch, droppings and output": func(u user) {
			u.Repo(project)
			u.Write("src/auth.go", "better\n")
			job := u.start("echo 87 >.coverage; mkdir out; echo x >out/model", "--output", "out")
			u.Shell("git commit -qam same")
			// Only a watcher can tell that a touch wrote nothing.
			if !rig.Portable {
				u.Shell("touch docs/guide.md")
			}
			verdict(u.T, job.finish(), envelope.Applicable)
		},
		"a change outside the watch": func(u user) {
			u.Repo(project)
			job := u.start("true", "--watch", "src/")
			u.Write("docs/guide.md", "new\n")
			verdict(u.T, job.finish(), envelope.Applicable)
		},
		"a condition that dies with a traceback": func(u user) {
			job := u.start("true", "--only-if", `test ! -e broken || { printf 'Traceback (most recent call last):\nKeyError: 1\n' >&2; exit 1; }`)
			u.Write("broken", "")
			verdict(u.T, job.finish(), envelope.Advisory, "KeyError")
		},
	}.run(t, rig.New(t))
}

func TestJudgedAtDeliveryNotAtExit(t *testing.T) {
	u := newUser(t, rig.New(t))
	u.Repo(project)
	u.Shell("git switch -qc other; echo other >src/auth.go; git commit -qam other; git switch -q main")
	job := u.start("echo $PPID >"+u.Path("supervisor"), "--apply", appendResult)
	supervisor, err := strconv.Atoi(strings.TrimSpace(u.Read(u.Path("supervisor"))))
	require.NoError(t, err)
	// A frozen worker keeps its lock, so neither the guard nor the supervisor replaces it.
	worker := u.WorkerPID()
	require.NoError(t, syscall.Kill(worker, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(worker, syscall.SIGCONT) })
	job.latch.Open()
	rig.Eventually(t, "the exit record", func() bool {
		_, err := os.Stat(u.Path("state", "tasks", string(job.id), "exit.json"))
		return err == nil
	})
	require.NoError(t, syscall.Kill(supervisor, 0), "the supervisor still waits for a worker")
	u.Shell("git switch -q other")
	require.NoError(t, syscall.Kill(worker, syscall.SIGKILL))

	verdict(t, u.Done(job.id), envelope.Advisory, "src/auth.go changed", `the branch changed from "main" to "other"`)
	assert.False(t, u.Exists("applied"))
}
