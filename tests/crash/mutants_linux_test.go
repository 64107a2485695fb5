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

// strikes is a story of a blow that brings its own tasks.
func strikes(b blow) func(*world, *cluster) {
	return func(w *world, c *cluster) { w.OwnBinaries(); strikeAt(atRunning, b)(w, c) }
}

func reusesIDs(w *world, _ *cluster) { w.reuseExpiredIDs(2) }

func runs(p plan) func(*world, *cluster) { return func(w *world, _ *cluster) { w.start(p) } }

var mutants = []mutant{
	{"launch claim", []edit{{"internal/machine/supervisor/unwatched.go", "exit.Outcome = abandon(dir)", "abandon(dir)\nreturn false, os.Remove(dir.Path(home.LaunchClaim))"}},
		strikeAt(atRunning, reboot), doubleLaunch},
	{"apply claim", []edit{{"internal/engine/apply/claim.go", "return earlierAnswer(ctx, claims, t, claim)", "_ = claims.EndApply(ctx, t, store.Claim{})"}},
		strikeAt(atApply, killWorker), doubleApply},
	{"gate at apply", []edit{{"internal/engine/apply/attempt.go", "!a.verdict.Permits(a.task.Apply.Seen)", "false"}},
		runs(plan{apply: true, stale: afterVerdict}), staleApply},
	{"recovery", []edit{{"internal/control/recover.go", "err != nil || last.healthy {", "err != nil || last.healthy || true {"}},
		func(w *world, c *cluster) { strikeAt(atSend, stopping("", c.terminate))(w, c) }, leftOpen},
	{"guard", []edit{{"internal/front/client/background.go", "last == api.GuardNeeded", "last == 0xff"}},
		func(w *world, _ *cluster) {
			_, release := atSend.reach(w, nil)
			defer release()
			rig.Eventually(w.T, "the supervisor to leave", func() bool { return len(w.find(aSupervisor)) == 0 })
			w.kill(aWorker)
			rig.Eventually(w.T, "the worker to die", func() bool { return w.WorkerPID() == 0 })
		}, leftOpen},
	{"supervisor's call to the worker", []edit{{"starter/main.go", "worker.TellEnded(dir, func() bool { return supervisor.Dismissed(dir) })", "_ = worker"}},
		func(w *world, _ *cluster) {
			_, release := atRunning.reach(w, nil)
			defer release()
			w.Must("daemon", "stop")
		}, lostNotice},
	{"retry of a notice", []edit{{"workflows/notify.go", "(delay time.Duration, again bool) {", "(delay time.Duration, again bool) {\nerr = nil"}},
		func(w *world, _ *cluster) {
			w.channel.fail(true)
			defer w.channel.fail(false)
			w.start(plan{})
			rig.Eventually(w.T, "the first try", func() bool { return w.channel.refused() > 0 })
		}, lostNotice},
	{"tail", []edit{{"internal/local/logs.go", "min(log.Size, record.LogSize)", "min(log.Size, record.LogSize/2)"}},
		runs(plan{}), falseNotice},
	{"check of a reused PID", []edit{{"internal/machine/supervisor/family.go", "(seen && start == p.start)", "(seen && start >= 0)"}},
		func(w *world, _ *cluster) { rebootUnderJobs(w) }, strayed},
	{"end of an orphaned job", []edit{{"internal/machine/supervisor/unwatched.go", "family.members(all, false)", "family.members(all, false)[:0]"}},
		func(w *world, _ *cluster) {
			j, _ := atRunning.reach(w, nil)
			w.T.Cleanup(func() { j.open(inJob) })
			killSupervisor.strike(w, j, nil)
		}, leftRunning},
	{"deletion of the environment", []edit{{"internal/local/retire.go", "os.Remove(dir.Path(home.CallerFile))", "error(nil)"}},
		runs(plan{}), leftOnDisk},
	{"catching up after a reset", []edit{
		{"internal/control/stored.go", "return record, true, nil", "if l.Reset {\nrecord = l.Task\n}\nreturn record, true, nil"},
		{"internal/engine/records.go", "if stored, err := h.Store.Put(", "latest, _ := h.Store.Get(ctx, t.ID)\nt.Revision = latest.Revision + 1\nif stored, err := h.Store.Put("},
	}, func(w *world, c *cluster) { resetEverywhere(c, w, func(_, _ task.Task) {}) }, staleApply},
	{"cancel of a waiting apply", []edit{
		{"workflows/requests.go", "{r.stopApply, ", "{"},
		{"internal/sqlstore/claims.go", " AND applying", ""},
	}, strikes(cancelApplies), lateApply},
	{"replacement's wait for an apply", []edit{
		{"internal/front/client/replace.go", "c.inSandbox() || c.Applying(ctx)", "c.inSandbox()"},
		{"worker/applies.go", "a.running.TryLock()", "true"},
	}, strikes(replaceBinaries), cutApply},
	{"wait across a replacement", []edit{{"internal/front/client/client.go", "failure.Code == api.Stopping)", "false)"}},
		strikes(replaceBinaries), brokenWait},
	{"one restart for a replacement", []edit{
		{"internal/front/client/client.go", "attempt+1, nil", "attempt+1, candidate"},
		{"internal/front/client/replace.go", "candidate: c.candidate()}", "candidate: http.Header{api.BuildHeader: {\"stale\"}}}"},
		{"internal/machine/install/build.go", "semver.Compare(theirs.version, ours.version)", "1"},
	}, strikes(replaceBinaries), extraRestart},
	{"refusal of a taken ID", []edit{{"internal/engine/admission/admission.go", "!= r.Fingerprint", "!= r.Fingerprint && false"}},
		strikeAt(atRunning, repeatID), sharedID},
	{"start under an expired ID", []edit{{"internal/control/start.go", "WorkflowTaskTimeout:", "WorkflowIDReusePolicy: 3, // REJECT_DUPLICATE\nWorkflowTaskTimeout:"}},
		reusesIDs, lostNotice},
	{"notice IDs of an expired ID", []edit{{"task/notice.go", "t.CreatedAt.UnixMilli()", "0"}}, reusesIDs, sharedID},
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
			check := w.check
			if w.all()[0].reusedID != "" {
				check = w.checkReuse
			}
			found := check()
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
