package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestWhoRanOutOfMemory(t *testing.T) {
	counted := func(kills int) string {
		path := filepath.Join(t.TempDir(), "counts")
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "oom 7\noom_kill %d\noom_group_kill 0\n", kills), 0o600))
		return path
	}
	for name, c := range map[string]struct {
		code                 int
		ending               string
		own, longAgo, lately int
		ranOut, remarked     bool
	}{
		"a kill by hand":                  {code: 137},
		"a kill as the kernel counts one": {code: 137, lately: 1, ranOut: true, remarked: true},
		"a compiler's child":              {code: 2, ending: "g++: fatal error: Killed signal terminated program cc1plus", lately: 1, ranOut: true, remarked: true},
		"a failure beside another's kill": {code: 1, ending: "1 failed", lately: 1},
		"a kill long after another's":     {code: 137, longAgo: 1, remarked: true},
		"a failure in its own scope":      {code: 1, own: 1, lately: 1, ranOut: true, remarked: true},
		"a success in its own scope":      {own: 1, lately: 1, remarked: true},
	} {
		w := memoryWatch{own: counted(c.own), machine: counted(5 + c.longAgo + c.lately), atStart: 5, earlier: 5 + c.longAgo}
		outcome := task.Outcome{Kind: task.Failed, ExitCode: &c.code}
		if c.code == 0 {
			outcome.Kind = task.Succeeded
		}
		ranOut, remark := w.explain(outcome, c.ending)
		assert.Equal(t, c.ranOut, ranOut, name)
		assert.Equal(t, c.remarked, remark != "", name)
	}
	assert.Equal(t, "/sys/fs/cgroup/app.slice/rouse-job-a-x1y2z3.scope/memory.events", ownKills("0::/app.slice/rouse-job-a-x1y2z3.scope\n", "a"))
	assert.Empty(t, ownKills("0::/app.slice/terminal.scope\n", "a"))
}

func TestWhoWantedATerminal(t *testing.T) {
	const keygen = "Enter passphrase: Load key \"id\": incorrect passphrase supplied to decrypt private key\n"
	assert.True(t, wantedTerminal(keygen, false))
	assert.False(t, wantedTerminal(keygen, true), "it was given a wrong passphrase")
	assert.False(t, wantedTerminal("  File \"pickle.py\", line 3\nEOFError\n", false))
	assert.False(t, wantedTerminal("sudo: a terminal is required\nwent on without it\na\nb\n1 failed\n", false))
}
