package privacy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// madeUp has no issuer's shape. Its two ends are looked for apart.
const madeUp = "kq7Zp/2m#Xv(9Lr4;Tn8&Wb3Yc"

// requireMasked runs a job, and looks for the secret wherever its output is shown. It returns the tail.
func requireMasked(t *testing.T, h *rig.Home, args ...string) string {
	t.Helper()
	notice := h.Outcome(args...)
	id := notice.Task.ID
	shown := map[string]string{"the notice": notice.Text, "logs": h.Must("logs", string(id)).Stdout, "the history": h.History(id)}
	var latest strings.Builder
	require.NoError(t, h.Client().CopyLog(t.Context(), &latest, api.LogsRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Last: 100}))
	shown["the latest output"] = latest.String()
	for where, text := range shown {
		assert.False(t, strings.Contains(text, madeUp[:5]) || strings.Contains(text, madeUp[len(madeUp)-5:]), "%s shows the secret", where)
	}
	require.Contains(t, notice.Task.Tail, "[masked]")
	return notice.Task.Tail
}

func TestSecretsInOutput(t *testing.T) {
	t.Parallel()
	shared := rig.New(t)
	for name, test := range map[string]func(*testing.T, *rig.Home){
		"labelled values with symbols": func(t *testing.T, h *rig.Home) {
			for _, form := range []string{
				"SECRET_KEY = '…'", "password: …", `"client_secret": "…"`, "Password=…;", "Pwd=…;", `:password=>"…"`, `"X-Api-Key":["…"]`, "<password>…",
				"postgres://app:…@db", "app:…@tcp(db:3306)/app",
			} {
				requireMasked(t, h, "--", "cat", h.Write("form", strings.Replace(form, "…", madeUp, 1)+"\n"))
			}
		},
		"passwords inside the job's variables": func(t *testing.T, h *rig.Home) {
			requireMasked(t, h.With("DATABASE_URL=postgres://app:"+madeUp+"@db"), "--shell", `p=${DATABASE_URL#*app:}; echo "${p%@*}"`)
			requireMasked(t, h.With("DATABASE=app:"+madeUp+"@tcp(db:3306)/app"), "--shell", `p=${DATABASE#app:}; echo "${p%@*}"`)
		},
		"a traced script that loads a file": func(t *testing.T, h *rig.Home) {
			h.Write("settings.sh", "API_TOKEN='"+madeUp+"'\n")
			requireMasked(t, h, "--shell", `set -x; . ./settings.sh; [ -n "$API_TOKEN" ]`)
		},
		"a label far above the tail": func(t *testing.T, h *rig.Home) {
			const job = `seq 200000; cat far; seq 400000; cut -d' ' -f2 far`
			h.Write("far", "password: "+madeUp+"\n")
			requireMasked(t, h, "--shell", job)
			requireMasked(t, h, "--tail-file", "own.log", "--shell", "("+job+") > own.log")
		},
		"the values of .env files": func(t *testing.T, h *rig.Home) {
			root := filepath.Dir(h.Write("repo/.env", "\ufeffDEBUG=true\r\nPORT=3000\r\nNODE_ENV=production\r\nDB_HOST=localhost\r\nACME='"+madeUp+"'\r\n"))
			h.Write("repo/.git", "")
			h.Write("repo/app/printed", "production on localhost:3000 is true "+madeUp+"\n")
			for _, job := range []string{"cat printed", "cat printed; rm ../.env"} {
				tail := requireMasked(t, h, "--dir", filepath.Join(root, "app"), "--shell", job)
				require.Equal(t, "production on localhost:3000 is true [masked]", tail)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, shared.For(t)) })
	}
}

func TestOnlyTheDotenvValuesInALogOutliveItsTask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	const unprinted = "Hs4Jm7Pc2Yf5Ga8Ne"
	h.Write(".env", "ACME='"+madeUp+"'\nOTHER_TOKEN="+unprinted+"\n")
	id := h.Outcome("--shell", `. ./.env; rm .env; echo "$ACME"`).Task.ID
	dir := home.TaskDir(filepath.Dir(h.Await(id, "done", func(t task.Task) bool { return t.Log != "" }).Log))
	rig.Eventually(t, "the task is retired", func() bool { return !dir.Has(home.CallerFile) })
	require.Equal(t, "[masked]\n", h.Must("logs", string(id)).Stdout)
	require.NotContains(t, h.Read(dir.Path(home.SecretsFile)), unprinted)
}

func TestAStopLeavesNoEnvironmentOfAFinishedTask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	done := h.Done(h.Run("--", "true"))
	h.Must("daemon", "stop")
	require.NoFileExists(t, home.Home(h.State).Task(done.ID).Path(home.CallerFile))
}
