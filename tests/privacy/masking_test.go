package privacy

import (
	"encoding/base64"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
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
	require.Contains(t, notice.Task.Tail, "[masked")
	return rig.Untagged(notice.Task.Tail)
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
		"a .env file in a folder that the command enters": func(t *testing.T, h *rig.Home) {
			h.Write("api/.env", "SECRET='"+madeUp+"'\n")
			requireMasked(t, h, "--shell", `cd api && . ./.env && echo $SECRET`)
		},
		"a .env file in a folder that a script enters": func(t *testing.T, h *rig.Home) {
			h.Write("services/api/.env", "SECRET='"+madeUp+"'\n")
			requireMasked(t, h, "--", "sh", h.Write("deploy.sh", `cd services/api && . ./.env && echo $SECRET`))
		},
		"a script that the command sources": func(t *testing.T, h *rig.Home) {
			h.Write("keys.sh", "export API_TOKEN='"+madeUp+"'\n")
			requireMasked(t, h, "--shell", `. ./keys.sh; echo "$API_TOKEN"`)
		},
		"values known by their place": func(t *testing.T, h *rig.Home) {
			for _, form := range []string{
				"Command '['curl', '-u', 'me:…']' returned non-zero exit status 2.", "{'pw': '…'}", "db:5432:app:me:…",
				"apiVersion: v1\ndata:\n  stripe: " + base64.StdEncoding.EncodeToString([]byte(madeUp)) + "\nkind: Secret",
			} {
				log := strings.Replace(form, "…", madeUp, 1) + strings.Repeat("\nfiller", 10_000) + "\n" + madeUp + "\n"
				requireMasked(t, h, "--", "cat", h.Write("form", log))
			}
		},
		"a Secret's value that kubectl prints alone": func(t *testing.T, h *rig.Home) {
			h.Write("kubectl", "printf "+base64.StdEncoding.EncodeToString([]byte(madeUp)))
			const get = `sh ./kubectl get secret shop -o jsonpath='{.data.stripe}'`
			require.Equal(t, "[masked]", requireMasked(t, h, "--shell", get))
			require.Equal(t, "[masked]", requireMasked(t, h, "--shell", get+" | base64 -d"))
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
	dir := awaitRetired(t, h, id)
	require.Equal(t, "[masked]\n", rig.Untagged(h.Must("logs", string(id)).Stdout))
	require.NotContains(t, h.Read(dir.Path(home.SecretsFile)), unprinted)
}

func awaitRetired(t *testing.T, h *rig.Home, id task.ID) home.TaskDir {
	t.Helper()
	dir := home.Home(h.State).Task(id)
	rig.Eventually(t, "the task is retired", func() bool { return !dir.Has(home.CallerFile) })
	return dir
}

func TestEachValueHasItsOwnMaskInEveryViewOfATask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Write(".env", "POSTGRES_PASSWORD=inventory\nOLD_TOKEN=Hs4Jm7Pc2Yf5Ga8Ne\nNEW_TOKEN=Wd3Kq9Vt6Rb1Xz7Lu\n")
	const job = `. ./.env; echo "inventory/models.py:3: AssertionError: $OLD_TOKEN != $NEW_TOKEN != $OLD_TOKEN"; exit 1`
	done := h.Outcome("--shell", job).Task
	masks := regexp.MustCompile(`^inventory/models.py:3: AssertionError: (\[masked:\w+\]) != (\[masked:\w+\]) != (\S+)$`).FindStringSubmatch(done.Tail)
	require.NotNil(t, masks, done.Tail)
	require.NotEqual(t, masks[1], masks[2])
	require.Equal(t, masks[1], masks[3])
	require.Contains(t, done.Outcome.Cause, masks[1]+" != "+masks[2])

	awaitRetired(t, h, done.ID)
	h.Must("daemon", "stop")
	require.Equal(t, done.Tail+"\n", h.Must("logs", string(done.ID)).Stdout)
	part, err := api.LogPart.Call(t.Context(), h.Client(), api.LogPartRequest{TaskRequest: api.TaskRequest{ID: string(done.ID)}})
	require.NoError(t, err)
	require.NotEmpty(t, part.Rows)
	for i, row := range part.Rows {
		require.Equal(t, strings.Split(done.Tail, "\n")[i], row.Text())
	}
	require.NotEqual(t, done.Tail, h.Outcome("--shell", job).Task.Tail, "another task has another key")
}

func TestOutputIsDecodedByTheCallersLocaleAndStillMasked(t *testing.T) {
	t.Parallel()
	shared := rig.New(t)
	for locale, word := range map[string]struct{ raw, shown string }{
		"LANG=zh_CN.GBK":           {"\xd5\xd2\xb2\xbb\xb5\xbd", "找不到"},
		"LANG=de_DE.ISO-8859-1":    {"ung\xfcltig", "ungültig"},
		"LC_ALL=de_DE.iso885915@x": {"5\xa4", "5€"},
		"LC_CTYPE=ja_JP.eucJP":     {"\xbc\xba\xc7\xd4", "失敗"},
		"LANG=en_US.US-ASCII":      {"ungültig", "ungültig"},
	} {
		t.Run(locale, func(t *testing.T) {
			secret := "pa" + word.raw + "55wd"
			h := shared.For(t).With("LC_ALL=", "LC_CTYPE=").With(locale, "DB_PASSWORD="+secret)
			raw := "error: " + word.raw + " " + secret + "\n"
			done := h.Outcome("--shell", "cat "+h.Write("printed", raw)+"; exit 1").Task
			want := "error: " + word.shown + " [masked]"
			// The shell may first warn that this machine lacks the locale.
			require.Contains(t, rig.Untagged(done.Tail)+"\n", want+"\n")
			require.Contains(t, done.Outcome.Cause, word.shown)

			dir := awaitRetired(t, h, done.ID)
			require.Equal(t, done.Tail+"\n", shared.For(t).Must("logs", string(done.ID)).Stdout)
			require.Contains(t, h.Read(dir.Path(home.LogFile)), raw)
		})
	}
}

func TestAStopLeavesNoEnvironmentOfAFinishedTask(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	done := h.Done(h.Run("--", "true"))
	h.Must("daemon", "stop")
	require.NoFileExists(t, home.Home(h.State).Task(done.ID).Path(home.CallerFile))
}
