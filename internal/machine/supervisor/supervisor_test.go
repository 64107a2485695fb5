package supervisor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const patience = 2 * time.Minute

// The test binary is its own supervisor.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "supervise" {
		Main(os.Args[2:], func(home.TaskDir) {})
		return
	}
	if len(os.Args) == 3 && os.Args[1] == "detach" {
		wait, _ := time.ParseDuration(os.Args[2])
		fmt.Println(detachSleep(wait))
		return
	}
	goleak.VerifyTestMain(m)
}

func launcher(t *testing.T) Launcher {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	// Built with the race detector, a supervisor would sleep for a second at its exit.
	return Launcher{Argv: []string{self, "supervise"}, Env: []string{"GORACE=atexit_sleep_ms=0"}}
}

func emptyDir(t *testing.T) home.TaskDir {
	t.Helper()
	dir := home.Home(t.TempDir()).Task("job")
	require.NoError(t, os.MkdirAll(dir.Path(), home.DirMode))
	return dir
}

// hold blocks a job until the file go exists, or its test is over.
const hold = `: > held; while [ -e held ] && [ ! -e go ]; do sleep 0.02; done`

// newJob returns the directory of a job that runs there.
func newJob(t *testing.T, script string) home.TaskDir {
	t.Helper()
	dir := emptyDir(t)
	require.NoError(t, dir.WriteRequest(home.Request{Spec: task.Spec{ID: "job", Dir: dir.Path(), Argv: []string{"/bin/sh", "-c", script}}, LogCap: 4 << 20}))
	require.NoError(t, dir.WriteCaller(home.Caller{Env: []string{"PATH=" + os.Getenv("PATH")}, Umask: home.DefaultUmask}))
	return dir
}

func run(t *testing.T, dir home.TaskDir) Exit {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	exit, err := launcher(t).Run(ctx, dir)
	require.NoError(t, err)
	return exit
}

// detach starts a job that holds, and gives up on it as a worker that stops would.
func detach(t *testing.T, dir home.TaskDir) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	failed, l := make(chan error), launcher(t)
	go func() { _, err := l.Run(ctx, dir); failed <- err }()
	require.Eventually(t, func() bool { return dir.Has("held") && read(dir, home.JobFile) != "" }, patience, time.Millisecond)
	cancel()
	require.ErrorIs(t, <-failed, context.Canceled)
}

func read(dir home.TaskDir, name string) string {
	content, _ := os.ReadFile(dir.Path(name))
	return string(content)
}

func pidIn(t *testing.T, dir home.TaskDir, name string) (pid int) {
	t.Helper()
	_, err := fmt.Sscan(read(dir, name), &pid)
	require.NoError(t, err)
	return pid
}

func TestManyLaunchersStartOneJob(t *testing.T) {
	t.Parallel()
	dir, l := newJob(t, "echo ran >> runs; echo out; exit 4"), launcher(t)
	exits, failures := make([]Exit, 12), make([]error, 12)
	var all sync.WaitGroup
	for i := range exits {
		all.Go(func() { exits[i], failures[i] = l.Run(t.Context(), dir) })
	}
	all.Wait()
	for i, exit := range exits {
		require.NoError(t, failures[i])
		require.Equal(t, task.Failed, exit.Outcome.Kind, exit.Outcome.Detail)
		require.Equal(t, exits[0], exit)
	}
	require.Equal(t, "ran\n", read(dir, "runs"))
	require.EqualValues(t, len("out\n"), exits[0].LogSize)
}

func TestJobOutlivesItsLauncher(t *testing.T) {
	t.Parallel()
	dir := newJob(t, "echo ran >> runs; "+hold)
	detach(t, dir)
	require.True(t, Watched(dir))
	require.NoError(t, os.WriteFile(dir.Path("go"), nil, home.FileMode))
	require.Equal(t, task.Succeeded, run(t, dir).Outcome.Kind)
	require.False(t, Watched(dir))
	require.Equal(t, "ran\n", read(dir, "runs"))
}

func TestStopBeforeTheLaunchTakesTheClaim(t *testing.T) {
	t.Parallel()
	dir := newJob(t, ": > ran")
	require.NoError(t, Stop(t.Context(), dir))
	require.Equal(t, task.Cancelled, run(t, dir).Outcome.Kind)
	require.False(t, dir.Has("ran"))
}

func TestStopThatRacesTheLaunchAlwaysEndsTheJob(t *testing.T) {
	t.Parallel()
	for lead := range 20 {
		dir, stopped := newJob(t, hold), make(chan error)
		time.AfterFunc(time.Duration(lead)*time.Millisecond, func() { stopped <- Stop(t.Context(), dir) })
		require.Equal(t, task.Cancelled, run(t, dir).Outcome.Kind)
		require.NoError(t, <-stopped)
	}
}

func TestClaimWithNoSupervisorIsLostAndNotRun(t *testing.T) {
	t.Parallel()
	dir := newJob(t, ": > ran")
	_, err := dir.Claim(home.LaunchClaim)
	require.NoError(t, err)
	require.Equal(t, task.Lost, run(t, dir).Outcome.Kind)
	require.False(t, dir.Has("ran"))
}

func TestSupervisorThatIsToldToStopSaysSo(t *testing.T) {
	t.Parallel()
	dir := newJob(t, "echo $PPID > supervisor; "+hold)
	detach(t, dir)
	require.NoError(t, syscall.Kill(pidIn(t, dir, "supervisor"), syscall.SIGTERM))
	outcome := run(t, dir).Outcome
	require.Equal(t, task.Killed, outcome.Kind)
	require.Contains(t, outcome.Detail, "as in a shutdown")
}

func TestSupervisorThatCannotStartGivesNotStarted(t *testing.T) {
	t.Parallel()
	dir := newJob(t, "true")
	exit, err := Launcher{Argv: []string{dir.Path("missing")}}.Run(t.Context(), dir)
	require.NoError(t, err)
	require.Equal(t, task.NotStarted, exit.Outcome.Kind)
	require.Contains(t, exit.Outcome.Detail, "missing")
}

// Rival launchers that lose the lock end without a word, which must not pass for a failure to start.
func TestSlowSupervisorIsWaitedFor(t *testing.T) {
	t.Parallel()
	dir := newJob(t, "true")
	rival := newLock(dir)
	require.NoError(t, rival.Lock())
	counted := launcher(t)
	counted.Argv = append([]string{"/bin/sh", "-c", `"$@"; echo >> '` + dir.Path("tries") + `'`, "sh"}, counted.Argv...)
	exits := make(chan Exit)
	go func() { exit, _ := counted.Run(t.Context(), dir); exits <- exit }()
	require.Eventually(t, func() bool { return strings.Count(read(dir, "tries"), "\n") > launchAttempts }, patience, time.Millisecond)
	require.NoError(t, rival.Unlock())
	require.Equal(t, task.Succeeded, (<-exits).Outcome.Kind)
}
