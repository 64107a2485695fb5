package jobs

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// describeSelf prints all that a process has inherited, but for its environment.
const describeSelf = `#!/bin/sh
umask; nice; ionice; chrt -p $$ | cut -d: -f2
cat /proc/self/limits /proc/self/oom_score_adj /proc/self/personality
grep -E '^(SigIgn|SigBlk|Cpus_allowed_list|NoNewPrivs|Groups)' /proc/self/status
`

// firstCPU is a shell word for one CPU that the test may use.
const firstCPU = `"$(awk '/Cpus_allowed_list/ {print $2 + 0}' /proc/self/status)"`

// inShell runs a command after a shell's settings, and through its wrappers.
type inShell struct{ settings, wrappers string }

func (s inShell) run(h *rig.Home, command string) string {
	h.T.Helper()
	// A job ignores no signal, but the tests may be running under nohup.
	got := bash(h, s.settings+"\nenv --default-signal "+s.wrappers+" "+command)
	require.Zero(h.T, got.Code, got)
	return got.Stdout
}

// startWorker starts it as a service manager would, so that no caller replaces it.
func (s inShell) startWorker(h *rig.Home) {
	h.T.Helper()
	worker := h.Program("bash", "-c", s.settings+"\nexec "+s.wrappers+" worker")
	log, err := os.Create(h.Path("worker.out"))
	require.NoError(h.T, err)
	defer log.Close()
	worker.Stderr = log
	require.NoError(h.T, worker.Start())
	go func() { _ = worker.Wait() }()
	h.T.Cleanup(func() { _, _ = h.Client().StopWorker(context.Background()) })
	rig.Until(h.T, func() bool { return h.WorkerPID() != 0 }, func() string { return "the worker to start:\n" + h.Read(log.Name()) })
}

func TestAJobRunsAsInItsCallersShell(t *testing.T) {
	t.Parallel()
	plain := inShell{}
	// A process can undo these by itself.
	mild := inShell{
		settings: "umask 077; ulimit -Sn 200; ulimit -Ss 4096; ulimit -St 9000",
		wrappers: "taskset -c " + firstCPU + " ionice -c3",
	}
	// A process without privileges cannot undo these.
	harsh := inShell{
		settings: mild.settings + "; ulimit -n 300; ulimit -c 0; echo 700 > /proc/self/oom_score_adj",
		wrappers: mild.wrappers + " nice -n 19",
	}
	odd := inShell{wrappers: "chrt -b 0 setpriv --no-new-privs"}
	signals := inShell{wrappers: "env --ignore-signal=HUP,INT,QUIT,PIPE,TSTP,TTIN,TTOU --block-signal=USR1,ALRM,WINCH"}

	for name, c := range map[string]struct {
		starter inShell
		callers []inShell
		// applies is set where the worker can give an apply all of it too.
		applies bool
	}{
		"a plain worker":                {plain, []inShell{plain, mild, harsh}, true},
		"a worker with soft limits":     {inShell{mild.settings, mild.wrappers + " " + signals.wrappers}, []inShell{plain, mild}, true},
		"a worker with hard limits":     {harsh, []inShell{plain, mild, harsh}, false},
		"a worker with another context": {odd, []inShell{plain}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			h.Write("describe", describeSelf)
			c.starter.startWorker(h)
			for _, caller := range c.callers {
				want := caller.run(h, "./describe")
				id := strings.TrimSpace(caller.run(h, "starter run --probe 'echo same' --apply './describe > applied' -- ./describe"))
				done := rig.JSON[struct{ Log string }](h, "wait", id)
				require.Equal(t, want, h.Read(done.Log), "the job of %+v", caller)
				if c.applies {
					require.Equal(t, want, h.Read("applied"), "the apply of %+v", caller)
				}
			}
		})
	}
}

func TestAQueuedJobKeepsItsCallersLimits(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	inShell{settings: "ulimit -n 300"}.startWorker(h)
	latch := h.Latch()
	first := h.Run("--shell", latch.Wait())
	queued := h.Run("--after", string(first), "--shell", "ulimit -Hn")
	// The supervisors that stand by for these three must leave, or the rig finds them.
	h.Done(h.Run("--after", string(h.Run("--", "false")), "--", "true"))
	cancelled := h.Run("--after", string(first), "--", "true")
	h.Must("cancel", string(cancelled))
	h.Done(cancelled)
	require.Equal(t, 64, h.Starter("run", "--kind", "unknown", "--", "true").Code)

	h.KillWorker()
	latch.Open()
	require.Equal(t, strings.TrimSpace(bash(h, "ulimit -Hn").Stdout), h.Done(queued).Tail)
}
