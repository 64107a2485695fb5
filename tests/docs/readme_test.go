package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// judged repeats an example while a busy machine keeps the gate from reading the workspace in time.
func judged(t *testing.T, example func() string) (notice string) {
	t.Helper()
	rig.Until(t, func() bool {
		notice = example()
		return !strings.Contains(notice, "could not check")
	}, func() string { return "a verdict with no doubt; the last was:\n" + notice })
	return notice
}

func TestReadmeRunsATaskToItsNotice(t *testing.T) {
	build, run, found := strings.Cut(blocks(read(t, "README.md"), "sh")[0], " && ")
	require.True(t, found)
	require.Equal(t, "CGO_ENABLED=0 go build -o bin/ ./starter ./worker", build, "the rig stands in for this build")
	h := rig.New(t)
	h.WriteConfig("")
	h.Repo(map[string]string{".gitignore": "/bin"})
	require.NoError(t, os.Symlink(rig.Bin, filepath.Join(h.Work, "bin")))
	require.Regexp(t, `(?s)^succeeded \(exit 0\): git log -1 --oneline \[applicable\].*\n[0-9a-f]{7} start\n`,
		judged(t, func() string { return h.Shell(run) }))
}

func TestReadmeShowsARealNotice(t *testing.T) {
	shown := blocks(read(t, "README.md"), "text")[0]
	h := rig.New(t)
	h.Shell("mkdir ../shop")
	h.Work = h.Path("shop")
	h.Repo(map[string]string{"src/auth.go": "package src", "output": strings.Split(shown, "\n\n")[1]})
	got := judged(t, func() string {
		latch := h.Latch()
		id := h.Run("--title", "go test ./...", "--shell", latch.Wait()+"; cat output; exit 1")
		h.Shell("echo // edited >> src/auth.go")
		latch.Open()
		return strings.ReplaceAll(h.Notice(id, task.NoticeResult).Text, string(id), "k3f9a2xq")
	})
	require.Equal(t, shown, regexp.MustCompile(`ran \S+ ·`).ReplaceAllString(got, "ran 2s ·")+"\n")
}
