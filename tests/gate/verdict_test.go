package gate

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/front/eval"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestFacets(t *testing.T) {
	h, scenarios := rig.New(t), filepath.Join(rig.Root(), "tests/gate/testdata/facets.yaml")
	if !rig.Portable {
		h.Must("eval", scenarios)
		return
	}
	// With no watcher, a file that was written with the same content may have differed in between.
	missed := map[string]eval.Miss{}
	for _, result := range rig.JSON[eval.Report](h, "eval", scenarios).Results {
		if result.Miss != "" {
			missed[result.Scenario] = result.Miss
		}
	}
	require.Equal(t, map[string]eval.Miss{"stash and pop": eval.WrongReasons, "anything else": eval.NeedlessAdvisory}, missed)
}

func TestDispatchRefusals(t *testing.T) {
	u := newUser(t, rig.New(t))
	u.Repo(project)
	u.set("doc=a")
	for said, flags := range map[string][]string{
		"session key dok is not set":     {"--depends", "dok"},
		"session key goal is not set":    {"--requires", "goal"},
		`--watch "*.rs" matches no file`: {"--watch", "*.rs"},
		"is already false":               {"--only-if", "test -e nothing"},
		"in both depends and requires":   {"--depends", "doc", "--requires", "doc"},
		`there is no kind "summry"`:      {"--kind", "summry"},
		"add --apply, or drop --target":  {"--target", "panel"},
		"no-workspace drops it":          {"--watch", "src", "--no-workspace"},
	} {
		result := u.Starter(append(append([]string{"run"}, flags...), "--", "touch", "ran")...)
		assert.Equal(t, 64, result.Code, flags)
		assert.Contains(t, result.Stderr, said)
		assert.Empty(t, result.Stdout)
	}
	assert.Empty(t, rig.JSON[[]task.Task](u.Home, "list"))
	assert.False(t, u.Exists("ran"))
}

func TestWhatEachVerdictLeadsTo(t *testing.T) {
	h := rig.New(t)
	h.Configure("wake:\n  command: " + rig.Sh(`cat >"$SEEN/wake"; echo acknowledged`) + "\nreport:\n  command: " + rig.Sh(`cat >"$SEEN/brief"; echo It is 42.`))
	// play returns the task, and the text of its first notice.
	play := func(u user, change ...string) (task.Task, string) {
		u.Home = u.With("SEEN=" + u.Work)
		u.set("doc=a", "goal=ship")
		job := u.start(`echo $((6*7)) | tee "$ROUSE_RESULT"`, "--title", "count", "--depends", "doc", "--requires", "goal", "--apply", appendResult, "--report", "--wake")
		u.Must(append([]string{"session", change[0], u.session}, change[1:]...)...)
		done, notice := job.finish(), u.Notice(job.id, task.NoticeResult)
		assert.Contains(u.T, notice.Text, "\n42\n")
		return done, notice.Text
	}
	cases{
		"applicable": func(u user) {
			done, _ := play(u, "set", "scroll=1")
			verdict(u.T, done, envelope.Applicable)
			assert.Equal(u.T, "42\n", u.Read("applied"))
			assert.Equal(u.T, task.WakeAcknowledged, done.Wake.State)
			assert.Contains(u.T, strings.ToLower(u.Read("wake")), "carry on")
			assert.Equal(u.T, "It is 42.", done.Report.Text)
		},
		"advisory": func(u user) {
			done, text := play(u, "set", "doc=b")
			assert.True(u.T, done.AwaitsDecision())
			assert.False(u.T, u.Exists("applied"))
			assert.Contains(u.T, text, "earlier ask is ready")
			for _, told := range []string{text, u.Read("wake"), u.Read("brief")} {
				assert.Contains(u.T, told, "session key doc changed")
			}
			assert.Contains(u.T, u.Must("inbox").Stdout, string(done.ID))
		},
		"a cleared conversation": func(u user) {
			done, _ := play(u, "clear")
			verdict(u.T, done, envelope.Advisory, "cleared")
			assert.Equal(u.T, task.WakeSkipped, done.Wake.State)
			assert.False(u.T, u.Exists("wake"))
		},
		"discard": func(u user) {
			done, text := play(u, "unset", "goal")
			assert.Contains(u.T, text, "Overtaken")
			assert.Contains(u.T, text, "session key goal was unset")
			for _, trace := range []string{"applied", "wake", "brief"} {
				assert.False(u.T, u.Exists(trace), trace)
			}
			assert.Equal(u.T, "42\n", rig.JSON[task.Task](u.Home, "show", string(done.ID)).Result, "it is kept")
		},
	}.run(t, h)
}

func TestASlowProbeDoesNotHoldTheTailBack(t *testing.T) {
	u := newUser(t, rig.New(t))
	never := u.Latch()
	job := u.start("echo the result", "--probe", "test ! -e slow || { "+never.Wait()+"; }", "--only-if", "test ! -e slow || { "+never.Wait()+"; false; }")
	u.Write("slow", "")
	job.latch.Open()
	notice := u.Notice(job.id, task.NoticeResult)
	verdict(t, notice.Task, envelope.Advisory, "did not answer in time", "did not answer in time")
	assert.Equal(t, "the result", notice.Task.Tail)
}

func TestStats(t *testing.T) {
	u := newUser(t, rig.New(t))
	assert.Zero(t, rig.JSON[task.Stats](u.Home, "stats").Completions)
	u.Done(u.Run("--kind", "experiment", "--", "true"))
	u.Done(u.Run("--kind", "Experiment", "--", "false"))
	u.accept(u.held("true").ID)
	u.Must("dismiss", string(u.held("true").ID))
	overtaken := u.start("true", "--requires", "goal")
	u.set("goal=wait")
	overtaken.finish()
	u.held("true")
	defer u.start("true").finish()

	stats := rig.JSON[task.Stats](u.Home, "stats")
	assert.Equal(t, task.Tally{Completions: 6, Applicable: 2, Advisory: 3, Discard: 1, Accepted: 1, Dismissed: 1, Waiting: 1}, stats.Tally)
	require.Len(t, stats.Kinds, 2)
	assert.Equal(t, task.KindStats{Kind: "experiment", Tally: task.Tally{Completions: 2, Applicable: 2}}, stats.Kinds[1])
	assert.Regexp(t, `all +6 +2 \(33%\) +3 \(50%\) +1 \(17%\) +1 \(50%\) +1 \(50%\) +1\n`, u.Must("stats").Stdout)
	assert.Zero(t, rig.JSON[task.Stats](u.Home, "stats", "--since", "1ns").Completions)
}
