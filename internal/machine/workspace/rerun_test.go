package workspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChangedBetween(t *testing.T) {
	for name, c := range map[string]struct {
		older, newer Scope
		script       string
		env          []string
		changed      bool
	}{
		"nothing":                 {},
		"an edit":                 {script: "echo >src/a.go", changed: true},
		"another variable":        {script: "echo >src/a.go", env: list("TARGET=staging")},
		"a shell's own variables": {script: "echo >src/a.go", env: list("_=/bin/x", "OLDPWD=/", "SHLVL=3"), changed: true},
		"another branch":          {script: "git checkout -qb other; echo >src/a.go"},
		"a new commit":            {script: "echo >src/a.go" + commit, changed: true},
		"a new file":              {script: "echo >src/c.go", changed: true},
		"the same bytes":          {script: "touch src/a.go; git stash -qu; git stash pop -q" + commit},
		"a large file's times":    {script: "touch model"},
		"unmentioned prose":       {older: Scope{IgnoreProse: true}, script: "echo >docs/x.md"},
		"the older job's writes":  {older: Scope{Writes: list("src")}, script: "echo >src/a.go"},
		"outside the watch":       {older: Scope{Watch: list("docs")}, script: "echo >src/a.go"},
		"the newer one's output":  {newer: Scope{Output: list("src")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, project+"dd of=model bs=1 seek=40000000 count=0 </dev/null")
			c.older.Check, c.newer.Check = true, true
			older := f.start(c.older)
			f.sh(c.script)
			older.end()
			f.restart()
			f.env = append(c.env, f.env...)
			newer := f.start(c.newer)
			// What happens after the rerun's dispatch says nothing of it.
			f.sh("echo later >notes.txt")
			changed, err := f.ChangedBetween(t.Context(), older.Scope, newer.Task)
			require.NoError(t, err)
			require.Equal(t, c.changed, changed)
		})
	}
}
