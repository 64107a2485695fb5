package upgrade

import (
	"database/sql"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the ledger's driver

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const refusal = `has format 99, and this Rouse reads up to \d+: upgrade Rouse`

// raise makes a JSON file look like a later release's, and returns its path and content.
func raise(h *rig.Home, glob string) (path, content string) {
	paths, _ := filepath.Glob(filepath.Join(h.State, glob))
	require.Len(h.T, paths, 1)
	version := regexp.MustCompile(`(?i)("format":)\d+`)
	require.Regexp(h.T, version, h.Read(paths[0]))
	content = version.ReplaceAllString(h.Read(paths[0]), "${1}99")
	return h.Write(paths[0], content), content
}

func TestNewerLedgerIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	h := restore(t, fixture)
	db, err := sql.Open("sqlite", filepath.Join(h.State, home.Ledger))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("PRAGMA user_version = 99")
	require.NoError(t, err)
	result := h.Starter("list")
	require.NotZero(t, result.Code)
	require.Regexp(t, `ledger\.db.*`+refusal, result.Stderr)
	var version int
	require.NoError(t, db.QueryRow("PRAGMA user_version").Scan(&version))
	require.Equal(t, 99, version)
}

func TestOtherTemporalSchemaIsRefusedAndTheWayOutWorks(t *testing.T) {
	t.Parallel()
	h := restore(t, fixture)
	dir := filepath.Join(h.State, home.Temporal)
	h.Write(filepath.Join(dir, "schema-version"), "temporal 99.0\n")
	result := h.Starter("list")
	require.NotZero(t, result.Code)
	require.Regexp(t, `have schema "temporal 99.0", but this build needs .* move that directory away`, result.Stderr)

	h.Shell("mv '" + dir + "' '" + h.Path("away") + "'")
	h.Must("daemon", "start")
	require.Equal(t, "before\nafter", h.Notice("ended", task.NoticeResult).Task.Tail)
	require.Equal(t, task.ApplyApplied, acceptAsShown(h, "waiting").Apply.State)
}

func TestNewerFilesAreRefusedAndKept(t *testing.T) {
	t.Parallel()
	h := restore(t, fixture)
	kept := map[string]string{}
	for _, glob := range []string{"tasks/queued/request.json", "workspace/tasks/ended.jsonl", "sessions/*.json"} {
		path, content := raise(h, glob)
		kept[path] = content
	}
	h.Must("daemon", "start")

	require.Regexp(t, refusal, h.Notice("ended", task.NoticeResult).Text)
	require.Equal(t, envelope.Advisory, h.Done("ended").Verdict.Class)
	require.Regexp(t, refusal, h.Done("queued").Outcome.Detail)
	require.False(t, h.Exists(filepath.Join(h.State, "tasks/queued", home.LaunchClaim)))
	cleared := h.Starter("session", "clear", "editor")
	require.NotZero(t, cleared.Code)
	require.Regexp(t, refusal, cleared.Stderr)
	for path, content := range kept {
		require.True(t, strings.HasPrefix(h.Read(path), content), path)
	}
}
