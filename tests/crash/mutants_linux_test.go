//go:build outside && mutants

package crash

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// edit replaces one stretch of a source file.
type edit struct{ file, from, to string }

// mutant is the product with one guard broken, and a story in which that shows.
type mutant struct {
	name  string
	edits []edit
	story func(*world, *cluster)
	want  breach
}

// strikeAt is a story of one blow, after which nobody touches the home.
func strikeAt(at place, b blow) func(*world, *cluster) {
	return func(w *world, _ *cluster) { w.inject(fault{b, at}, seeded()) }
}

func runs(p plan) func(*world, *cluster) { return func(w *world, _ *cluster) { w.start(p) } }

var mutants = []mutant{
	{"launch claim", []edit{{"internal/supervisor/settle.go", "exit.Outcome = abandon(dir)", "abandon(dir)\nreturn false, os.Remove(dir.Path(home.LaunchClaim))"}},
		strikeAt(atRunning, reboot), doubleLaunch},
	{"apply claim", []edit{{"local/applier.go", "if job.dir.Has(home.ApplyClaim) {", "if os.Remove(job.dir.Path(home.ApplyClaim)); false {"}},
		strikeAt(atApply, killWorker), doubleApply},
	{"gate at apply", []edit{{"activities/apply.go", "verdict.Permits(t.Apply.Accepted)", "true"}},
		runs(plan{apply: true, stale: afterVerdict}), staleApply},
	{"sweep", []edit{{"internal/daemon/sweep.go", "d.tasks.Recover(ctx, t.ID)", "false, error(nil)"}},
		func(w *world, c *cluster) { strikeAt(atSend, stopping("", c.terminate))(w, c) }, leftOpen},
	{"guard", []edit{{"internal/client/background.go", "last == api.GuardNeeded", "last == 0xff"}},
		func(w *world, _ *cluster) {
			_, release := atSend.reach(w, nil)
			defer release()
			rig.Eventually(w.T, "the supervisor to leave", func() bool { return len(w.find(aSupervisor)) == 0 })
			w.kill(aWorker)
			rig.Eventually(w.T, "the worker to die", func() bool { return w.WorkerPID() == 0 })
		}, leftOpen},
	{"supervisor's call to the worker", []edit{{"starter/main.go", "worker.TellEnded(dir.ID(), func() bool { return supervisor.Dismissed(dir) })", "_ = worker"}},
		func(w *world, _ *cluster) {
			_, release := atRunning.reach(w, nil)
			defer release()
			w.Must("daemon", "stop")
		}, lostNotice},
	{"retry of a notice", []edit{{"workflows/notify.go", "retryDelay(err); again {", "retryDelay(err); again && false {"}},
		func(w *world, _ *cluster) {
			w.channel.fail(true)
			defer w.channel.fail(false)
			w.start(plan{})
			rig.Eventually(w.T, "the first try", func() bool { return w.channel.refused() > 0 })
		}, lostNotice},
	{"tail", []edit{{"local/logs.go", "min(log.Size, record.LogSize)", "min(log.Size, record.LogSize/2)"}},
		runs(plan{}), falseNotice},
	{"check of a reused PID", []edit{{"internal/supervisor/settle.go", "p.pid == job.PID && p.start == job.Start", "p.pid == job.PID"}},
		func(w *world, _ *cluster) { rebootUnderJobs(w) }, strayed},
	{"end of an orphaned job", []edit{{"internal/supervisor/settle.go", "marked[p.pid] = p.start", "_ = p"}},
		func(w *world, _ *cluster) {
			j, _ := atRunning.reach(w, nil)
			w.T.Cleanup(func() { j.open(inJob) })
			killSupervisor.strike(w, j, nil)
		}, leftRunning},
	{"deletion of the environment", []edit{{"local/secrets.go", "return os.Remove(dir.Path(home.CallerFile))", "return nil"}},
		runs(plan{}), leftOnDisk},
	{"catching up after a reset", []edit{
		{"activities/record.go", "ok && (lineage.Reset || lineage.FirstVerdict || t.Applying())", "ok && false"},
		{"internal/daemon/applier.go", "if superseded &&", "if false && superseded &&"},
	}, func(w *world, c *cluster) { resetEverywhere(c, w, func(_, _ task.Task) {}) }, staleApply},
}

// TestCheckerCatchesEachBrokenGuard builds each mutant through an overlay, which leaves the sources alone.
//
//	go test -tags outside,mutants -run BrokenGuard -timeout 30m ./tests/crash
func TestCheckerCatchesEachBrokenGuard(t *testing.T) {
	c := newCluster(t)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			whole := rig.Bin
			t.Cleanup(func() { rig.Bin = whole })
			rig.Bin = build(t, m.edits)
			w := c.newWorld(t)
			// Longer than any recovery in these stories takes.
			w.patience = 25 * time.Second
			m.story(w, c)
			found := w.check()
			t.Log(found.breaches)
			require.Contains(t, found.breaches, m.want)
		})
	}
}

func build(t *testing.T, edits []edit) string {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	for i, e := range edits {
		path := filepath.Join(rig.Root(), e.file)
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), e.from), "%s has changed: update this mutant", e.file)
		replace[path] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		require.NoError(t, os.WriteFile(replace[path], []byte(strings.Replace(string(source), e.from, e.to, 1)), 0o600))
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	cmd := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-ldflags=-s -w", "-o", dir+"/", "./starter", "./worker")
	cmd.Dir = rig.Root()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}
