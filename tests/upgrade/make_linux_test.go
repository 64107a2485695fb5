//go:build fixture

package upgrade

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// retryForever keeps the fixture from ageing. Temporal stores when a step's retries end, which is
// a day after its start for a wake and three for a notice. A replay does not compare those times.
const retryForever = `sed -i -E 's/(RetryPeriod +=) .*/\1 forever/' workflows/options.go; [ "$(grep -c 'RetryPeriod *= forever' workflows/options.go)" = 2 ]`

// TestMakeFixture has the binaries of the last release leave a task at every stage,
// and packs their state. It needs root, for a host name of its own.
//
//	go test -tags fixture -run MakeFixture -count 1 ./tests/upgrade
func TestMakeFixture(t *testing.T) {
	present := rig.Bin
	t.Cleanup(func() { rig.Bin = present })
	rig.Bin = buildRelease(t, retryForever)
	host, err := os.Hostname()
	require.NoError(t, err)
	// Only this thread, which ends with the test, and its children get the new name.
	runtime.LockOSThread()
	require.NoError(t, syscall.Unshare(syscall.CLONE_NEWUTS))
	require.NoError(t, syscall.Sethostname([]byte("fixture")))

	require.NoError(t, os.Mkdir(madeIn, 0o700))
	h := &rig.Home{T: t, Scratch: madeIn, State: madeIn + "/state", Config: madeIn + "/config.yaml", Work: madeIn + "/work"}
	h.Env = program.Env{"PATH=/usr/bin:/bin", "HOME=" + madeIn, "ROUSE_HOME=" + h.State, "ROUSE_CONFIG=" + h.Config, "ORIGIN=from the saved environment"}
	powerOff := func() {
		rig.Eventually(t, "the home's processes to die", func() bool {
			left := h.Processes()
			for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
				for pid := range left {
					_ = syscall.Kill(pid, signal)
				}
			}
			return len(left) == 0
		})
	}
	t.Cleanup(func() { powerOff(); _ = os.RemoveAll(madeIn) })
	leaveEveryStage(h)
	powerOff()
	for _, hold := range []string{"hold-apply", "hold-gate", "hold-job"} {
		require.NoError(t, os.Remove(filepath.Join(h.Work, hold)))
	}
	state := home.Home(h.State)
	for _, name := range []string{home.Ledger, "temporal/temporal.db", "temporal/visibility.db"} {
		db, err := sql.Open("sqlite", state.Path(name))
		require.NoError(t, err)
		_, err = db.Exec("VACUUM")
		require.NoError(t, errors.Join(err, db.Close()))
	}
	pack(t, []string{rig.Bin, filepath.Clean(rig.Root()), os.Getenv("HOME") + "/", "@" + host + "@", "rouse-" + host + "-"})
}

// until is a shell line that waits for as long as the file hold-NAME is in the working directory.
func until(name string) string {
	return fmt.Sprintf("while [ -e hold-%[1]s ]; do : > at-%[1]s; sleep 0.05; done", name)
}

// leaveEveryStage returns with the worker frozen.
func leaveEveryStage(h *rig.Home) {
	h.Write("notes.txt", "unchanged\n")
	h.Configure(fmt.Sprintf("  - name: flaky\n    command: [\"false\"]\nreport:\n  command: [sleep, \"50\"]\nwake:\n  deadline: 50s\n  command: %s",
		rig.Sh(`[ "$ROUSE_SESSION" != unreachable ]`)))
	run := func(id task.ID, args ...string) task.ID {
		return h.Run(append([]string{"--id", string(id), "--notify", "recorder"}, args...)...)
	}
	reached := func(name string) {
		rig.Eventually(h.T, "a command to reach "+name, func() bool { return h.Exists("at-" + name) })
	}
	for _, name := range []string{"edit", "apply", "job", "end"} {
		h.Write("hold-"+name, "")
	}

	h.Must("show", string(h.Done(run("read", "--shell", "echo 3 tests failed; exit 3")).ID))
	h.Done(run("unread", "--", "echo", "nobody has looked"))

	h.Must("session", "set", "editor", "version=first")
	held := []task.ID{"held", "dismissed", "mid-apply", "accepted"}
	for _, id := range held {
		apply, probe := `cat "$ROUSE_RESULT" >> applied-`+string(id), "true"
		switch id {
		case "mid-apply":
			apply += "; " + until("apply")
		case "accepted":
			probe = until("gate")
		}
		run(id, "--session", "editor", "--no-wake", "--depends", "version", "--probe", probe, "--target", string(id), "--apply", apply,
			"--shell", until("edit")+`; echo a summary > "$ROUSE_RESULT"`)
	}
	h.Must("session", "set", "editor", "version=second")
	h.Shell("rm hold-edit")
	for _, id := range held {
		require.True(h.T, h.Done(id).AwaitsDecision())
	}
	h.Must("dismiss", "dismissed")

	h.Done(run("apply-failed", "--probe", "true", "--target", "apply-failed", "--apply", `test -e mended && cat "$ROUSE_RESULT" >> applied-late`,
		"--shell", `echo a summary > "$ROUSE_RESULT"`))

	h.Shell(`git init -q --template= repo && cd repo && echo 'package a' > a.go && echo words > README.md && git add . &&
		git -c user.name=test -c user.email=test@example.com commit -qm first`)
	for id, kind := range map[task.ID]string{"in-repo": "test", "formatting": "format-go"} {
		run(id, "--dir", "repo", "--kind", kind, "--shell", "cd ..; "+until("end"))
	}
	run("ended", "--watch", "notes.txt", "--shell", "echo before; "+until("end")+"; echo after")
	run("overtaken", "--key", "summary", "--shell", until("end"))
	h.Done(run("newest", "--key", "summary", "--", "true"))
	run("queued", "--after", "ended", "--shell", "echo $ORIGIN")
	run("running", "--shell", "echo before; echo >> runs; "+until("job"))
	reached("job")
	require.Contains(h.T, h.History("queued"), "rouse.AwaitTurn")

	h.Await(run("wake-sent", "--session", "silent", "--", "true"), "woken", func(t task.Task) bool { return t.Wake != nil && t.Wake.State == task.WakeSent })
	h.Notice(run("wake-pending", "--session", "unreachable", "--", "true"), task.NoticeResult)
	h.Notice(run("report-pending", "--report", "--", "true"), task.NoticeResult)
	h.Await(run("retrying", "--notify", "flaky", "--", "echo", "for the flaky channel"), "refused", func(t task.Task) bool {
		return len(t.Notices) > 0 && slices.ContainsFunc(t.Notices[0].Sends, func(send task.Send) bool { return send.Error != "" })
	})
	h.Write("hold-gate", "")
	for id, latch := range map[string]string{"mid-apply": "apply", "accepted": "gate"} {
		accept := h.Command("accept", id)
		require.NoError(h.T, accept.Start())
		reached(latch)
	}

	require.NoError(h.T, syscall.Kill(h.WorkerPID(), syscall.SIGSTOP))
	h.Shell("rm hold-end")
	for _, id := range []task.ID{"ended", "overtaken", "in-repo", "formatting"} {
		rig.Eventually(h.T, "the exit record", func() bool { return home.Home(h.State).Task(id).Has(home.ExitFile) })
	}
}

func pack(t *testing.T, private []string) {
	t.Helper()
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	require.NoError(t, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, fs.WalkDir(os.DirFS(madeIn), ".", func(name string, entry fs.DirEntry, err error) error {
		wanted := strings.HasPrefix(name, "state/") || strings.HasPrefix(name, "work/")
		if err != nil || !wanted || !entry.Type().IsRegular() ||
			slices.Contains([]string{"reserve", home.WorkerLog, home.WorkerErr}, entry.Name()) {
			return err
		}
		content, err := os.ReadFile(filepath.Join(madeIn, name))
		require.NoError(t, err)
		content = bytes.ReplaceAll(content, bytes.TrimSpace(boot), []byte("an earlier boot"))
		for _, text := range private {
			require.False(t, bytes.Contains(content, []byte(text)), "%s holds %s", name, text)
		}
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = file.Write(content)
		return err
	}))
	require.NoError(t, archive.Close())
	require.Less(t, packed.Len(), 300<<10)
	require.NoError(t, os.WriteFile(everyStage(releaseName), packed.Bytes(), 0o644))
}
