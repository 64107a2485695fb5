package jobs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestOutput(t *testing.T) {
	t.Parallel()
	cases(t, rig.New(t), map[string]func(*testing.T, *rig.Home){
		"a loud job's log is exact": func(t *testing.T, h *rig.Home) {
			h.Shell("seq 1000000 > numbers")
			done := h.Done(h.Run("--shell", "cat numbers; echo between > /dev/stderr; seq 1000000"))
			numbers := h.Read("numbers")
			require.Equal(t, envelope.Sum([]byte(numbers+"between\n"+numbers)), envelope.Sum([]byte(h.Read(done.Log))))
		},
		"progress frames leave the last one and the result": func(t *testing.T, h *rig.Home) {
			var output strings.Builder
			for i := range 50_000 {
				fmt.Fprintf(&output, "\r\x1b[32mstep %d/50000\x1b[0m", i+1)
			}
			output.WriteString("\naccuracy 0.93\n")
			h.Write("frames", output.String())
			notice := h.Outcome("--", "cat", "frames")
			require.Equal(t, "step 50000/50000\naccuracy 0.93", notice.Task.Tail)
			require.Contains(t, notice.Text, notice.Task.Tail)
			require.True(t, h.Read(notice.Task.Log) == output.String(), "the log keeps the original bytes")
			require.True(t, h.Must("logs", string(notice.Task.ID)).Stdout == output.String(), "logs prints them")
		},
		"a failure that scrolled away is shown above the tail": func(t *testing.T, h *rig.Home) {
			h.Write("report", "--- FAIL: TestLogin (0.00s)\n"+strings.Repeat("ok  \texample.com/m/pkg\t0.01s\n", 48)+"ok  \texample.com/m/last\t0.01s\n")
			notice := h.Outcome("--shell", "cat report; exit 1")
			require.Regexp(t, `(?s)--- FAIL: TestLogin.*left out.*m/last`, notice.Text)
			requireOutcome(t, notice.Task, task.Failed, 1)
		},
		"bytes that are not text give valid UTF-8": func(t *testing.T, h *rig.Home) {
			h.Write("bytes", strings.Repeat("漢字", 9000)+"\x00\xff終\n")
			notice := h.Outcome("--", "cat", "bytes")
			require.True(t, utf8.ValidString(notice.Text))
			require.NotContains(t, notice.Text, "\x00")
			require.True(t, strings.HasSuffix(notice.Task.Tail, "終"), notice.Task.Tail)
			require.LessOrEqual(t, strings.Count(notice.Task.Tail, "\uFFFD"), 2, "the cut fell inside a character")
		},
		"no output is said to be none": func(t *testing.T, h *rig.Home) {
			notice := h.Outcome("--", "true")
			require.Contains(t, notice.Text, "exit 0")
			require.Contains(t, notice.Text, "no output")
		},
		"a pipeline fails if any part does": func(t *testing.T, h *rig.Home) {
			requireOutcome(t, h.Outcome("--shell", "false | tee x").Task, task.Failed, 1)
		},
		"a signal is told from an exit": func(t *testing.T, h *rig.Home) {
			killed := h.Outcome("--", "sh", "-c", "echo before; kill -KILL $$").Task
			requireOutcome(t, killed, task.Killed, 137)
			require.Equal(t, "SIGKILL", killed.Outcome.Signal)
			require.Equal(t, "before", killed.Tail)
			requireOutcome(t, h.Outcome("--", "sh", "-c", "exit 137").Task, task.Failed, 137)
		},
		"a cancelled job that exits 0 is still cancelled": func(t *testing.T, h *rig.Home) {
			latch := h.Latch()
			id := h.Run("--", "sh", "-c", "trap 'echo cleaned up; exit 0' TERM; "+latch.Wait())
			latch.Reached()
			h.Must("cancel", string(id))
			notice := h.Notice(id, task.NoticeResult)
			requireOutcome(t, notice.Task, task.Cancelled, 0)
			require.Contains(t, notice.Task.Tail, "cleaned up")
			require.Equal(t, 130, h.Starter("wait", string(id)).Code)
		},
		"a time-out keeps what was printed": func(t *testing.T, h *rig.Home) {
			notice := h.Outcome("--timeout", "2s", "--", "sh", "-c", `echo "unbuffered=$PYTHONUNBUFFERED"; sleep 600`)
			require.Equal(t, task.TimedOut, notice.Task.Outcome.Kind)
			require.Equal(t, "unbuffered=1", notice.Task.Tail)
			require.Equal(t, 124, h.Starter("wait", string(notice.Task.ID)).Code)
		},
		"writing to /dev/stderr loses nothing": func(t *testing.T, h *rig.Home) {
			require.Equal(t, "one\ntwo\nthree", h.Outcome("--shell", "echo one; echo two > /dev/stderr; echo three").Task.Tail)
		},
		"a command in the output is not run": func(t *testing.T, h *rig.Home) {
			marker := h.Path("marker")
			h.Write("output", fmt.Sprintf("$(touch %[1]s) `touch %[1]s`; touch %[1]s\n", marker))
			id := h.Run("--title", "$(touch "+marker+")", "--", "cat", "output")
			require.Contains(t, h.Notice(id, task.NoticeResult).Task.Tail, "$(touch")
			h.Done(id)
			require.NoFileExists(t, marker)
		},
		"a small result is carried, and a large one stays in its file": func(t *testing.T, h *rig.Home) {
			small := h.Outcome("--shell", `printf %s "$ROUSE_TASK" > "$ROUSE_RESULT"`).Task
			require.Equal(t, string(small.ID), small.Result)
			require.Empty(t, h.Outcome("--shell", `yes | head -c 100000 > "$ROUSE_RESULT"; true`).Task.Result)
		},
		"the tail comes from the job's own log": func(t *testing.T, h *rig.Home) {
			h.Repo(nil)
			got := h.Outcome("--tail-file", "train.log", "--shell", "echo loss 0.2 > train.log").Task
			require.Equal(t, "loss 0.2", got.Tail)
			require.Empty(t, got.Verdict.Reasons, "its own log is no change")
		},
		"an earlier run's log does not pass for the result": func(t *testing.T, h *rig.Home) {
			h.Shell("echo loss 0.2 > train.log; touch -t 202001010000 train.log")
			got := h.Outcome("--tail-file", "train.log", "--shell", "echo no GPU; exit 1").Task
			require.Equal(t, "no GPU\n[the job did not write to train.log]", got.Tail)
		},
	})
}

func TestLogCapKeepsHeadAndEnd(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("log_cap: 10MB")
	id := h.Run("--", "sh", "-c", "echo first line; yes some filler that goes on and on | head -c 200000000; echo; echo the result")
	followed := h.Must("logs", "-f", string(id)).Stdout
	got := h.Notice(id, task.NoticeResult).Task
	require.True(t, strings.HasSuffix(got.Tail, "\nthe result"), got.Tail)
	log := h.Read(got.Log)
	require.LessOrEqual(t, len(log), 10_000_000)
	for _, text := range []string{log, followed} {
		require.True(t, strings.HasPrefix(text, "first line\n"))
		require.True(t, strings.HasSuffix(text, "\nthe result\n"))
	}
	require.Regexp(t, `\[rouse: 19\d{7} bytes of output were cut here`, log[4_900_000:5_100_000])
}

func TestSecretsReachNoOutput(t *testing.T) {
	t.Parallel()
	const fromEnv, fromArgv = "kq7Zp2mXv9Lr4Tn8Wb3Yc6Hd", "Jf5Gs1Vx8Qm2Ra7Ne4Ku9Pz3"
	h := rig.New(t).With("DEPLOY_TOKEN=" + fromEnv)
	h.Configure(fmt.Sprintf("report:\n  command: %s\nwake:\n  command: %s",
		rig.Sh("cat > "+h.Path("brief")+"; echo it saw $DEPLOY_TOKEN"), rig.Sh("cat > "+h.Path("wake")+"; echo acknowledged")))
	// The last line is longer than a tail, with a secret at every offset that a cut could fall on.
	script := `env; echo "$@" > "$ROUSE_RESULT"; for i in $(seq 400); do printf '%s.%s' "$DEPLOY_TOKEN" "$3"; done`
	started := h.Must("run", "--json", "--report", "--session", "s", "--why", "is "+fromEnv+" valid?", "--probe", "echo "+fromEnv,
		"--", "sh", "-c", script, "sh", fromEnv, "--password", fromArgv)
	var dispatched task.Task
	require.NoError(t, json.Unmarshal([]byte(started.Stdout), &dispatched))
	done := h.Done(dispatched.ID)
	require.Equal(t, task.ReportDone, done.Report.State)
	require.Contains(t, h.Read(done.Log), fromEnv)
	rig.Eventually(t, "the saved environment to be deleted", func() bool { return !h.Exists(filepath.Join(filepath.Dir(done.Log), "caller.json")) })

	notices, err := json.Marshal(h.Notices(done.ID))
	require.NoError(t, err)
	id := string(done.ID)
	outputs := map[string]string{
		"run": started.Stdout + started.Stderr, "notices": string(notices), "brief": h.Read(h.Path("brief")), "wake": h.Read(h.Path("wake")),
		"show": h.Must("show", id).Stdout, "list": h.Must("list", "--json").Stdout, "logs": h.Must("logs", id).Stdout,
	}
	require.NoError(t, filepath.WalkDir(h.State, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == "tasks" {
			return filepath.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			outputs[path] = h.Read(path)
		}
		return err
	}))
	searched := false
	for name, output := range outputs {
		searched = searched || (strings.Contains(name, "temporal") && strings.Contains(output, "it saw [masked]"))
		for _, secret := range []string{fromEnv, fromArgv} {
			for i := range len(secret) - 7 {
				require.False(t, strings.Contains(output, secret[i:i+8]), "%s holds a part of a secret", name)
			}
		}
	}
	require.True(t, searched, "Temporal's files were not searched in a readable form")
}
