package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/task"
)

// BenchmarkInputs times the check ROUSE_CHECK in the repository ROUSE_REPO, and writes one file there. It does not run the check.
func BenchmarkInputs(b *testing.B) {
	dir, line := os.Getenv("ROUSE_REPO"), os.Getenv("ROUSE_CHECK")
	if dir == "" {
		b.Skip("set ROUSE_REPO and ROUSE_CHECK")
	}
	f := newFixture(b, "")
	scope := Scope{Dir: dir, Env: os.Environ(), Narrow: new(cmdline.Read(list(line), true, dir))}
	snapshot := func() {
		f.Release(scope.Task)
		scope.Task = task.NewID()
		_, err := f.Snapshot(b.Context(), scope)
		require.NoError(b, err)
	}
	var notes []string
	read := func() {
		reading, err := f.Rehash(b.Context(), Scope{Task: scope.Task})
		require.NoError(b, err)
		notes = inWords(reading.Notes)
	}
	edited := filepath.Join(dir, "edited-by-the-benchmark.txt")
	defer os.Remove(edited)
	run := func(name string, once func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				once()
			}
		})
	}
	snapshot()
	run("snapshot", snapshot)
	run("unchanged", read)
	run("after-an-edit", func() {
		require.NoError(b, os.WriteFile(edited, []byte(task.NewID()), 0o600))
		read()
	})
	run("read-again", read)
	b.Log(strings.Join(notes, "\n"))
}
