//go:build !portable

package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestChangedAndRestored(t *testing.T) {
	for script, isSeen := range map[string]bool{
		"echo x >src/a.go; git checkout -q src/a.go":                    true,
		"echo x >src/a.go; echo one >src/a.go":                          true,
		"echo x >t; mv t src/a.go; echo one >t; mv t src/a.go":          true,
		"rm src/a.go; echo one >src/a.go":                               true,
		"mv src/a.go ..; mv ../a.go src":                                true,
		"echo one >src/a.go":                                            false,
		"echo one >t; mv t src/a.go":                                    false,
		"touch src/a.go; touch src/a.go; chmod g+w src/a.go":            false,
		"echo x >src/tmp; mkdir src/d; touch src/d/x; rm -r src/[td]*":  false,
		"echo one >src/a.go; echo x >docs/x.md; git checkout -q docs/.": false,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, project)
			job := f.start(Scope{Watch: []string{"src"}})
			f.sh(script)
			job.end()
			var want []string
			if isSeen {
				want = []string{"src/a.go" + restored}
			}
			job.expect(want...)
			f.Release(job.Task)
			job.expect(want...)
			f.restart()
			job.expect(want...)
		})
	}
}

func TestStashAndPop(t *testing.T) {
	f := newFixture(t, project+"echo edit >src/a.go")
	job := f.start(Scope{})
	f.sh("git stash -qu; git stash pop -q; mv docs ..; mv ../docs .")
	later := f.start(Scope{})
	job.end()
	job.expect("docs/x.md"+restored, "notes.txt"+restored, "src/a.go"+restored)
	later.expect()
}

func TestSaveByWayOfABackup(t *testing.T) {
	f := newFixture(t, project)
	job, path := f.start(Scope{}), filepath.Join(f.dir, "src/a.go")
	resume := f.pause(job)
	require.NoError(t, os.Rename(path, path+"~"))
	require.NoError(t, os.WriteFile(path, []byte("one\n"), 0o600))
	require.NoError(t, os.Remove(path+"~"))
	resume()
	job.expect()
}

// pause keeps the job's tree from looking at its events.
func (f *fixture) pause(job running) (resume func()) {
	tree := f.trackedJob(job.Task).trackers[0].tree
	require.NoError(f, tree.lock.Acquire(f.Context(), 1))
	return func() { tree.lock.Release(1) }
}

func TestChangeThatWasNeverRead(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	resume := f.pause(job)
	f.sh("echo eno >src/a.go; echo one >src/a.go")
	job.end()
	f.sh("echo x >src/b.go; echo two >src/b.go")
	resume()
	job.expect("src/a.go" + restored)
}

func TestRestoredAfterTheEnd(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	f.sh("echo x >src/a.go")
	job.end()
	f.sh("echo x >src/b.go; git checkout -q src")
	job.end()
	job.expect("src/a.go" + restored)
}

func TestGapInWatching(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	f.sh("touch notes.txt; echo x >docs/x.md; git checkout -q docs")
	f.tick()
	require.NoError(t, f.Close())
	f.sh("echo x >src/a.go; git checkout -q src/a.go")
	f.restart()
	f.Resume(job.Scope)
	f.sh("touch src/a.go src/b.go")
	job.end()
	job.expect("docs/x.md"+restored, "src/a.go"+unsure)
}

func TestCrashLeavesTheWholeRunUnwatched(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	f.sh("cp -R ../state ../crashed; printf '\n{\"Seen\":' | tee -a ../crashed/workspace/tasks/*.jsonl; touch src/a.go")
	ended := time.Now()
	f.tick()
	f.sh("touch src/b.go")
	f.state = filepath.Join(f.dir, "../crashed")
	f.restart()
	f.JobEnded(job.Task, ended)
	job.expect("src/a.go" + unsure)
}

func TestOverflowFallsBackToAScan(t *testing.T) {
	f := newFixture(t, project)
	f.tick()
	job := f.start(Scope{})
	// With the watcher held, the kernel's own queue fills.
	f.pool.watcher.mu.Lock()
	f.sh(`n=$(cat /proc/sys/fs/inotify/max_queued_events); [ $n -lt 70000 ] || n=70000
		exec 3>a.log 4>b.log; while [ $n -gt 0 ]; do echo >&3; echo >&4; n=$((n-1)); done
		echo x >src/a.go; echo x >src/b.go; echo two >src/b.go; mkdir new; touch new/x`)
	f.pool.watcher.mu.Unlock()
	job.expect("new/x was added", "src/a.go changed", "src/b.go"+unsure)
	f.sh("touch new/y docs/x.md")
	job.expect("new/x was added", "new/y was added", "src/a.go changed", "src/b.go"+unsure)
}

func TestOutOfWatches(t *testing.T) {
	f := newFixture(t, project)
	f.pool.watcher.limit = 2
	f.tick()
	job := f.start(Scope{})
	require.Zero(t, f.watchCount())
	f.sh("echo >src/a.go; touch docs/x.md")
	job.expect("docs/x.md"+unsure, "src/a.go changed")
}

func (f *fixture) watchCount() int {
	f.pool.watcher.mu.Lock()
	defer f.pool.watcher.mu.Unlock()
	return len(f.pool.watcher.watches)
}

func TestHardLinks(t *testing.T) {
	f := newFixture(t, project+"ln src/a.go ../a; ln docs/x.md ../x")
	f.tick()
	job := f.start(Scope{})
	f.sh("echo >../a; echo >../x; echo doc >../x; ln src/b.go b; echo >b")
	job.expect("b was added", "docs/x.md"+unsure, "src/a.go changed", "src/b.go changed")
	f.sh("ln notes.txt ../n; echo >../n")
	require.Contains(t, job.details(f.Verify(t.Context(), job.Scope)), "notes.txt changed")
}

func TestRootIsReplaced(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{})
	job.end()
	job.expect()
	f.sh(`d=$PWD; cd ..; mv "$d" old; cp -R old "$d"; echo >"$d/src/a.go"`)
	job.expect("src/a.go changed")
}

func TestWatchedTreeNeedsNoGit(t *testing.T) {
	f := newFixture(t, project+`mkdir ~/bin; ln -s "$(command -v git)" ~/bin`)
	f.tick()
	shell := f.env
	f.env = f.env.With("PATH", f.env.Get("HOME")+"/bin")
	f.Release(f.start(Scope{}).Task)
	require.NoError(t, os.Remove(f.env.Get("PATH")+"/git"))
	job := f.start(Scope{})
	f.env = shell
	f.sh("echo >src/a.go")
	require.Equal(t, []string{"src/a.go changed"}, job.details(f.Rehash(t.Context(), job.Scope)))
}

func TestIdleTreesAreBounded(t *testing.T) {
	f := newFixture(t, "for i in $(seq 20); do mkdir $i; touch $i/x; done")
	dirs, err := os.ReadDir(f.dir)
	require.NoError(t, err)
	for _, dir := range dirs {
		f.Release(f.start(Scope{Watch: []string{dir.Name()}}).Task)
	}
	require.Eventually(t, func() bool { return f.watchCount() == maxIdleTrees }, time.Minute, time.Millisecond)
}
