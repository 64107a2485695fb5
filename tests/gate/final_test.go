package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestACancelBeatsAnApplyThatWaits(t *testing.T) {
	t.Parallel()
	u := newUser(t, rig.New(t))
	u.set("doc=a")
	probe := u.Latch()
	// The probe is read at dispatch, before the notice, and inside the target's lock.
	slow := u.Run("--probe", `echo >>reads; test "$(wc -l <reads)" -lt 3 || { `+probe.Wait()+`; }`, "--target", "x", "--apply", "touch applied", "--", "true")
	probe.Reached()
	behindLock := u.Run("--depends", "doc", "--target", "x", "--apply", "touch applied", "--", "true")
	u.Notice(behindLock, task.NoticeResult)

	for _, id := range []task.ID{behindLock, slow, u.held("touch applied").ID} {
		require.Equal(t, task.ApplySkipped, rig.JSON[task.Task](u.Home, "cancel", string(id)).Apply.State)
	}
	probe.Open()
	u.Done(behindLock)
	u.Done(slow)
	require.False(t, u.Exists("applied"))

	applied := u.Done(u.Run("--depends", "doc", "--apply", "true", "--", "true"))
	require.Equal(t, 1, u.Starter("cancel", string(applied.ID)).Code, "it is too late for that one")
}

func TestADismissThatAnAcceptHasBeatenFails(t *testing.T) {
	t.Parallel()
	u := newUser(t, rig.New(t))
	id := u.held("true").ID
	u.accept(id)
	require.Equal(t, 1, u.Starter("dismiss", string(id)).Code)
}

func TestAnIDThatHasExpiredMeansANewTask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("retention: 1s")
	h.Must("run", "--wait", "--id", "build", "--", "true")
	rig.Eventually(t, "it to expire", func() bool { return len(rig.JSON[[]task.Task](h, "list")) == 0 })
	require.Equal(t, 3, h.Starter("run", "--wait", "--id", "build", "--shell", "--", "exit 3").Code)
	rig.Eventually(t, "its notice", func() bool { return len(h.Notices("build")) == 2 })
	require.NotEqual(t, h.Notices("build")[0].ID, h.Notices("build")[1].ID, "a receiver would drop the second as a repeat")
}

func TestATaskThatTemporalCouldNotCarryIsRefused(t *testing.T) {
	t.Parallel()
	args := []string{"run"}
	for i := range 22 {
		args = append(args, "--only-if", "true #"+strings.Repeat("&", task.MaxTextBytes-10-i))
	}
	h := rig.New(t)
	result := h.Starter(append(args, "--", "true")...)
	require.Empty(t, result.Stdout)
	require.Contains(t, result.Stderr, "over the limit")
	require.Empty(t, rig.JSON[[]task.Task](h, "list"))
}

func TestADamagedLedgerIsSetAside(t *testing.T) {
	t.Parallel()
	u := newUser(t, rig.New(t))
	done, running := u.Done(u.Run("--", "echo", "earlier")), u.start("echo the result")
	u.Must("daemon", "stop")
	ledger := filepath.Join(u.State, "ledger.db")
	whole, err := os.Stat(ledger)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(ledger, whole.Size()/2))

	require.Equal(t, "earlier", rig.JSON[task.Task](u.Home, "show", string(done.ID)).Tail)
	running.latch.Open()
	require.Equal(t, "the result", u.Notice(running.id, task.NoticeResult).Task.Tail)
	require.Len(t, u.Notices(done.ID), 1)
	require.Contains(t, u.Must("daemon", "status").Stdout, "ledger.db.damaged")
}

func TestAVerdictIsTrueWhenItIsRead(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Repo(map[string]string{"a.txt": "one"})
	ended := h.Done(h.Run("--probe", "echo 1", "--", "true"))
	id := string(ended.ID)
	require.Equal(t, envelope.Applicable, ended.Verdict.Class)
	h.Write("a.txt", "two")

	for _, read := range []task.Task{rig.JSON[[]task.Task](h, "inbox")[0], rig.JSON[task.Task](h, "wait", id), rig.JSON[task.Task](h, "show", id)} {
		verdict(t, read, envelope.Advisory, "a.txt changed")
	}
	rig.Eventually(t, "the probe to say when it was true", func() bool {
		return strings.Contains(h.Must("show", id).Stdout, "the output of `echo 1` could not be checked again")
	})
	require.Regexp(t, `applicable \S+ ago`, h.Must("list").Stdout)
	require.Equal(t, 1, rig.JSON[task.Stats](h, "stats").Applicable)
	require.Len(t, h.Notices(ended.ID), 1, "a reading sends nothing")
}

func TestAHeldResultThatIsOvertakenStopsWaiting(t *testing.T) {
	t.Parallel()
	u := newUser(t, rig.New(t))
	u.set("doc=a")
	job := u.start("true", "--depends", "doc", "--only-if", "test ! -e gone", "--apply", "true")
	u.set("doc=b")
	u.Must("show", string(job.finish().ID))
	require.Len(t, rig.JSON[[]task.Task](u.Home, "inbox"), 1)
	u.Write("gone", "")
	require.Empty(t, rig.JSON[[]task.Task](u.Home, "inbox"))
	require.Zero(t, rig.JSON[task.Stats](u.Home, "stats").Waiting)
}

func TestReplaceCancelsTheOlderJob(t *testing.T) {
	t.Parallel()
	u := newUser(t, rig.New(t))
	older := u.start("true", "--key", "k")
	u.Must("run", "--wait", "--key", "k", "--replace", "--", "true")
	replaced := u.Done(older.id)
	require.Equal(t, task.Cancelled, replaced.Outcome.Kind)
	require.Equal(t, envelope.Discard, replaced.Verdict.Class)
}
