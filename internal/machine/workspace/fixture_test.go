package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	restored = " changed while the job ran, and was restored"
	unsure   = " was written while the job ran and may have differed"
)

// fixture is a directory, a home for git, and a source.
type fixture struct {
	testing.TB
	*Source
	dir, state string
	env        program.Env
}

func newFixture(tb testing.TB, script string) *fixture {
	tb.Helper()
	top, err := realPath(tb.TempDir())
	require.NoError(tb, err)
	f := &fixture{TB: tb, dir: filepath.Join(top, "work [1]"), state: filepath.Join(top, "state")}
	f.env = program.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}
	require.NoError(tb, os.Mkdir(f.dir, 0o700))
	config := "[user]\nname=A\nemail=a@example.com\n[init]\ndefaultBranch=main\n[protocol \"file\"]\nallow=always\n[gc]\nauto=0\n[maintenance]\nauto=false\n"
	require.NoError(tb, os.WriteFile(filepath.Join(top, ".gitconfig"), []byte(config), 0o600))
	f.sh(script)
	f.Source = New(Options{StateDir: f.state})
	tb.Cleanup(func() { require.NoError(tb, f.Close()) })
	return f
}

const (
	commit  = "\ngit add -A; git commit -qm work\n"
	project = `git init -q; mkdir src docs; echo one >src/a.go; echo two >src/b.go; echo doc >docs/x.md
		printf '*.log\nbuild/\n' >.gitignore` + commit + "echo note >notes.txt\n"
)

func (f *fixture) sh(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.dir, f.env
	out, err := cmd.CombinedOutput()
	require.NoError(f, err, "%s\n%s", script, out)
	return string(out)
}

func (f *fixture) restart() {
	require.NoError(f, f.Close())
	f.Source = New(Options{StateDir: f.state})
}

// running is a task with a baseline.
type running struct {
	*fixture
	Scope
	baseline envelope.Reading
}

func (f *fixture) scope(s Scope) Scope {
	s.Task, s.Dir, s.Env = task.NewID(), filepath.Join(f.dir, s.Dir), f.env
	return s
}

func (f *fixture) start(s Scope) running {
	f.Helper()
	s = f.scope(s)
	baseline, err := f.Snapshot(f.Context(), s)
	require.NoError(f, err)
	require.NotEmpty(f, baseline.Digest)
	require.Empty(f, baseline.Doubt)
	return running{f, s, baseline}
}

func (r running) end() { r.JobEnded(r.Task, time.Now()) }

func (r running) details(reading envelope.Reading, err error) []string {
	r.Helper()
	require.NoError(r, err)
	require.Empty(r, reading.Doubt)
	require.Equal(r, len(reading.Differences) == 0, reading.Digest == r.baseline.Digest)
	return inWords(reading.Differences)
}

func inWords(differences []envelope.Difference) []string {
	var words []string
	for _, d := range differences {
		words = append(words, d.String())
	}
	slices.Sort(words)
	return words
}

// expect checks both ways of reading, with no more of the scope than a restart leaves.
func (r running) expect(want ...string) {
	r.Helper()
	require.Equal(r, want, r.details(r.Rehash(r.Context(), Scope{Task: r.Task})), "Rehash")
	require.Equal(r, want, r.details(r.Verify(r.Context(), Scope{Task: r.Task})), "Verify")
}

// tick waits until files written from now on have later times than any so far.
func (f *fixture) tick() {
	probe, start := filepath.Join(f.dir, "../probe"), time.Now().Add(fineClockTick)
	require.Eventually(f, func() bool {
		return os.WriteFile(probe, []byte("x"), 0o600) == nil && stampAt(probe).changedAt().After(start)
	}, time.Minute, time.Millisecond)
}
