package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func BenchmarkTree(b *testing.B) {
	for _, files := range []int{5_000, 70_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) { benchmarkTree(b, files) })
	}
}

func benchmarkTree(b *testing.B, files int) {
	b.Helper()
	f := newFixture(b, "git init -q")
	for i := range files {
		path := filepath.Join(f.dir, fmt.Sprintf("module%d/package%d/file%d.go", i/500, i/14, i))
		require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(b, os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintln("line", i%500), 200)), 0o600))
	}
	// A fresh index would make git read the files that are as new as it is.
	f.sh(commit + "echo >notes.txt; sleep 2; touch .git/index; git status")
	f.tick()
	run := func(name string, once func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				once()
			}
		})
	}
	run("git-status", func() { f.sh("git status --porcelain -uall") })
	b.Run("first-snapshot", func(b *testing.B) {
		for b.Loop() {
			job := f.start(Scope{})
			b.StopTimer()
			require.NoError(b, f.Forget(job.Task))
			f.restart()
			b.StartTimer()
		}
	})
	job := f.start(Scope{})
	job.end()
	run("snapshot", func() { f.Release(f.start(Scope{}).Task) })
	run("rehash", func() { job.details(f.Rehash(b.Context(), job.Scope)) })
	run("verify", func() { job.details(f.Verify(b.Context(), job.Scope)) })
	run("edit-and-rehash", func() {
		require.NoError(b, os.WriteFile(filepath.Join(f.dir, "notes.txt"), []byte("edit"), 0o600))
		job.details(f.Rehash(b.Context(), job.Scope))
	})
	inbox := make([]Scope, 200)
	for i := range inbox {
		f.sh(fmt.Sprintf("echo %d >notes.txt", i))
		result := f.start(Scope{})
		result.end()
		result.details(f.Rehash(b.Context(), result.Scope))
		f.Release(result.Task)
		inbox[i] = result.Scope
	}
	readInbox := func() {
		var group errgroup.Group
		since := time.Now()
		for _, scope := range inbox {
			group.Go(func() error { _, err := f.Rehash(b.Context(), Scope{Task: scope.Task, Since: since}); return err })
		}
		require.NoError(b, group.Wait())
	}
	run("inbox-of-200", readInbox)
	defer run("inbox-of-200-after-a-restart", func() { f.restart(); readInbox() })
	run("burst-of-300", func() {
		var group errgroup.Group
		scopes := make([]Scope, 300)
		for i := range scopes {
			scopes[i] = f.scope(Scope{})
			group.Go(func() error { _, err := f.Snapshot(b.Context(), scopes[i]); return err })
		}
		require.NoError(b, group.Wait())
		for _, scope := range scopes {
			f.JobEnded(scope.Task, time.Now())
			_, err := f.Rehash(b.Context(), scope)
			require.NoError(b, err)
			f.Release(scope.Task)
		}
	})
}
