package lifetime

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

// settingsOf describes what a running process has inherited.
func settingsOf(h *rig.Home, pid int) string {
	return h.Shell(fmt.Sprintf(`cd /proc/%d; cut -d' ' -f19 stat; ionice -p %[1]d
		grep -E 'cpu time|file size|address space|stack size' limits | grep -v core
		grep -E '^(Umask|SigIgn|Cpus_allowed_list)' status; ls -l fd | grep -c left-open || true`, pid))
}

func bash(h *rig.Home, script string) rig.Result {
	return h.Finish(h.Program("bash", "-ec", script))
}

func TestAWorkerKeepsNothingOfTheShellThatStartedIt(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Must("daemon", "start")
	plain := settingsOf(h, h.WorkerPID())
	h.Must("daemon", "stop")

	// With this limit on the size of files, the worker could not even open its databases.
	started := bash(h, `exec 9> left-open; umask 077; ulimit -St 500; ulimit -Ss 4096; ulimit -Sf 8; trap '' HUP TSTP
		taskset -c "$(awk '/Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)" ionice -c3 starter daemon start`)
	require.Zero(t, started.Code, started.Stderr)
	require.Equal(t, plain, settingsOf(h, h.WorkerPID()))
}

func TestALooserCallerReplacesAWorkerThatCannotShedItsLimits(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	confined := "ulimit -t 500; nice -n 19 "
	if os.Geteuid() == 0 {
		confined += "setpriv --bounding-set=-sys_nice,-sys_resource "
	}
	h.Must("daemon", "start")
	plain := settingsOf(h, h.WorkerPID())
	h.Must("daemon", "stop")

	require.Zero(t, bash(h, confined+"starter list").Code)
	require.NotEqual(t, plain, settingsOf(h, h.WorkerPID()))
	h.Must("list")
	require.Equal(t, plain, settingsOf(h, h.WorkerPID()))
	require.Zero(t, bash(h, confined+"starter list").Code)
	h.Must("list")
	require.Equal(t, 3, starts(h))
	h.Must("daemon", "stop")

	byHand := h.Program("bash", "-c", confined+filepath.Join(rig.Bin, "worker"))
	require.NoError(t, byHand.Start())
	rig.Eventually(t, "the worker to serve", func() bool { return h.WorkerPID() != 0 })
	chosen := h.WorkerPID()
	h.Must("list")
	require.Equal(t, chosen, h.WorkerPID(), "whoever runs a worker by hand has chosen its limits")
	h.Must("daemon", "stop")
	require.NoError(t, byHand.Wait())
}

// A shell on a Mac has its soft limit on processes below its hard one. The portable
// build clamps both as macOS does, once the worker raises the soft one.
func TestAWorkerServesTheShellThatStartedItByItself(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	got := bash(h, `ulimit -Su 5000; starter list; starter list; starter run --id job -- true`)
	require.Zero(t, got.Code, got.Stderr)
	require.Empty(t, h.Done("job").Outcome.Detail)
	require.Equal(t, 1, starts(h))
	require.NoFileExists(t, home.Home(h.State).Task("job").Path(home.StandbyFIFO), "the caller had to start the job")
}

func TestAReplacementThatCannotHelpIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, wrapper := range map[string]struct {
		line string
		age  time.Duration
	}{
		"the worker ends with tighter limits than its caller": {"ulimit -n 500", 24 * time.Hour},
		"the worker is an older file than its caller sees":    {"", -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			h.OwnBinaries()
			h.Write(h.Path("bin", "worker"), fmt.Sprintf("#!/bin/sh\n%s\nexec %s/worker \"$@\"\n", wrapper.line, rig.Bin))
			require.NoError(t, os.Chtimes(h.Path("bin", "worker"), time.Time{}, time.Now().Add(-wrapper.age)))
			for range 3 {
				h.Must("list")
			}
			require.Equal(t, 1, starts(h))
		})
	}
}

func TestAnOlderInstallWithLooserLimitsLeavesANewerWorker(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.OwnBinaries()
	got := bash(h, fmt.Sprintf("for turn in 1 2; do (ulimit -n 500; starter list); %s/starter list; done", rig.Bin))
	require.Zero(t, got.Code, got.Stderr)
	require.Equal(t, 1, starts(h))
}

// The sandboxes of macOS have no namespace by which a caller would differ from the worker.
func TestASandboxedCallerWithLooserLimitsDoesNotStartItsOwnJob(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	got := bash(h, `(ulimit -n 500; starter daemon start); SANDBOX_RUNTIME=1 starter run --id job --shell 'ulimit -Hn'`)
	require.Zero(t, got.Code, got.Stderr)
	require.Equal(t, "500", h.Done("job").Tail)
}

// requireNoWorkerStartsIn checks a sandbox, given as the start of a shell line.
func requireNoWorkerStartsIn(t *testing.T, sandbox string) {
	t.Helper()
	h := rig.New(t)
	refused := bash(h, sandbox+" starter run -- touch ran")
	require.Equal(t, 69, refused.Code, refused.Stderr)
	require.Empty(t, refused.Stdout, "an ID is a promise")
	require.Contains(t, refused.Stderr, "Run `starter daemon start` outside the sandbox")
	require.Empty(t, h.Processes())

	h.Must("daemon", "start")
	outside, job := h.WorkerPID(), h.Latch()
	h.Write("job", "#!/bin/sh\n"+job.Wait()+"\necho outlived the sandbox\n")
	// A newer starter must not stop the worker either, since it could start none.
	h.Shell(fmt.Sprintf("cp -R %s %s", rig.Bin, h.Path("newer")))
	accepted := bash(h, sandbox+" "+h.Path("newer", "starter")+" run --id inside -- ./job")
	require.Zero(t, accepted.Code, accepted.Stderr)
	job.Open()
	require.Equal(t, "outlived the sandbox", h.Done("inside").Tail)
	require.Equal(t, outside, h.WorkerPID())
	require.False(t, h.Exists("ran"))
}

func TestNoWorkerStartsInASandboxThatAnAgentDeclares(t *testing.T) {
	t.Parallel()
	requireNoWorkerStartsIn(t, "SANDBOX_RUNTIME=1")
}
