//go:build outside

package jobs

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestAJobThatWillNotEndIsReportedWithItsCause(t *testing.T) {
	t.Parallel()
	h := homeWithAnAgent(t).With("TERM=xterm", "NO_UPDATE_NOTIFIER=1")
	h.Repo(map[string]string{
		"package.json": "{}", "app.js": `throw new Error("no database")`,
		"a.test.js": `test("adds", () => expect(1 + 1).toBe(3))`,
	})
	// They wait side by side, each for the default time.
	started := map[task.ID][]string{
		h.Run("--session", "vim", "--", "env", "GIT_EDITOR=vim", "git", "commit", "--allow-empty"): {"", "It has opened vim", "opened an editor"},
		h.Run("--session", "jest", "--", h.NodeProgram("watchers", "jest"), "--watchAll"):          {"adds", "watching for files", "printed a failure"},
		h.Run("--session", "nodemon", "--", h.NodeProgram("watchers", "nodemon"), "app.js"):        {"no database", "watching for files", "printed a failure"},
	}
	for id, words := range started {
		notice := h.Notice(id, task.NoticeStalled)
		headline, _, _ := strings.Cut(notice.Text, "\n")
		require.Contains(t, headline, words[0])
		require.Contains(t, notice.Text, words[1])
		require.Contains(t, notice.Text, "for 30s")
		require.Contains(t, awaitWakes(h, id, 1)[0], words[2])
	}
}

func TestAFailureForWantOfATerminalSaysSo(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Shell("ssh-keygen -q -t ed25519 -N made-up-phrase -f key")
	for _, line := range []string{
		"ssh-keygen -y -f key",
		"setpriv --reuid 65534 --regid 65534 --clear-groups sudo true",
		"python3 -c 'import getpass; getpass.getpass()'",
		"python3 -c 'input()'",
		`printf 'protocol=https\nhost=example.invalid\n' | git credential fill`,
		"read -r answer < /dev/tty",
	} {
		notice := h.Outcome("--shell", line)
		require.Contains(t, notice.Text, "for want of a terminal", line)
		require.Contains(t, notice.Text, "It asked for input", line)
	}
	require.NotContains(t, bash(h, "echo wrong | starter run --wait -- ssh-keygen -y -f key").Stdout, "terminal")
}

// smallCgroup makes a control group with 32 MiB of memory, and returns the file that a process joins it by.
func smallCgroup(t *testing.T) string {
	t.Helper()
	parent, limit, swap := "/sys/fs/cgroup", "memory.max", "memory.swap.max"
	own, err := os.ReadFile("/proc/self/cgroup")
	require.NoError(t, err)
	if _, path, v1 := strings.Cut(string(own), ":memory:"); v1 {
		parent, limit, swap = filepath.Join(parent, "memory", strings.Fields(path)[0]), "memory.limit_in_bytes", "memory.swappiness"
	}
	cgroup := filepath.Join(parent, "rouse-test-"+rand.Text())
	require.NoError(t, os.Mkdir(cgroup, 0o755))
	t.Cleanup(func() {
		rig.Eventually(t, "the control group to be empty", func() bool { return os.Remove(cgroup) == nil })
	})
	require.NoError(t, os.WriteFile(filepath.Join(cgroup, limit), []byte("32M"), 0o600))
	// A kernel without swap has no such file.
	_ = os.WriteFile(filepath.Join(cgroup, swap), []byte("0"), 0o600)
	return filepath.Join(cgroup, "cgroup.procs")
}

func TestAJobThatRunsOutOfMemorySaysSo(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	require.Contains(t, h.Outcome("--shell", "kill -9 $$").Text, "killed by SIGKILL")
	h.Write("hungry", "#!/bin/sh\necho $$ > '"+smallCgroup(t)+"' && exec python3 -c 'b\"x\" * (256 << 20)'\n")
	for _, argv := range [][]string{{"./hungry"}, {"sh", "-c", "./hungry; exit $?"}, {"sh", "-c", "./hungry || exit 2"}} {
		notice := h.Outcome(append([]string{"--"}, argv...)...)
		require.True(t, strings.HasPrefix(notice.Text, "ran out of memory: "), notice.Text)
	}
}
