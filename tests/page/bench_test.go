package page

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

const (
	stored = 100_000
	budget = 50 * time.Millisecond
)

// BenchmarkLongHistory fails if a median is over the budget. The commands'
// times include the start of the process.
func BenchmarkLongHistory(b *testing.B) {
	h := rig.New(b)
	multiply(h)
	for _, unread := range []int{50, stored} {
		h.Must("daemon", "stop")
		inLedger(h, "UPDATE tasks SET noticed = 1, read = seq % ? != 0", stored/unread)
		inbox := rig.JSON[api.UIReply](h, "ui").Inbox
		require.GreaterOrEqual(b, rig.JSON[api.StatusReply](h, "daemon", "status").Inbox, unread)

		for _, command := range []string{
			"checks", "list", "inbox", "stats", "list --outcome lost", "list --since 1ms", "list --outcome succeeded --verdict discard", "inbox --session nobody",
		} {
			b.Run(fmt.Sprintf("unread=%d/%s", unread, command), func(b *testing.B) {
				measure(b, func() { h.Must(strings.Fields(command)...) })
			})
		}
		for name, address := range map[string]string{"page": inbox, "page of checks": at(inbox, "checks"), "page of old tasks": at(inbox, "tasks?before=copy500"), "page of a search": at(inbox, "tasks?q=nothing")} {
			b.Run(fmt.Sprintf("unread=%d/%s", unread, name), func(b *testing.B) {
				measure(b, func() {
					status, _ := fetch(b, http.MethodGet, address, nil, nil)
					require.Equal(b, http.StatusOK, status)
				})
			})
		}
	}
}

func measure(b *testing.B, do func()) {
	b.Helper()
	timings := rig.NewTimings(b)
	for b.Loop() {
		timings.Time("median", do)
	}
	if median := timings.Median("median"); median > budget {
		b.Errorf("the median is %s, over the budget of %s", median, budget)
	}
}

// multiply runs a few real tasks, each with a full tail, and stores copies of them.
func multiply(h *rig.Home) {
	waiting := held(h)
	h.Repo(nil)
	for i := range 10 {
		h.Done(h.Run("--kind", "check", "--", "echo", fmt.Sprint(i)))
	}
	for i := range 4 {
		h.Done(h.Run("--id", fmt.Sprint("real", i), "--session", fmt.Sprint("session", i), "--shell", "--", fmt.Sprintf("seq -f 'ok  example.com/project/package%%g  0.123s' 100; exit %d", i/3)))
	}
	h.Must("daemon", "stop")
	// One in a thousand waits for a decision.
	inLedger(h, `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
		INSERT INTO tasks (id, revision, created_at, session, scope, key, kind, state, outcome, class, apply, waiting, decided, updated_at, first_class, failed, dir, words)
		SELECT 'copy' || i, revision, created_at, session, seq, key, 'kind' || (i % 8), state, outcome, class, apply, waiting, decided, updated_at, first_class, failed, dir, words
		FROM n CROSS JOIN tasks ON id = iif(i % 1000 = 0, ?2, 'real' || (i % 4))`, stored, waiting)
	inLedger(h, `
		INSERT INTO bodies SELECT copy.seq, json_set(body, '$.id', copy.id, '$.checkout.tree', 'other')
		FROM tasks copy CROSS JOIN bodies ON bodies.seq = CAST(copy.scope AS INTEGER) WHERE copy.id GLOB 'copy[0-9]*'`)
	// Each copy is also the last result of a check of its own, in another work tree.
	inLedger(h, `INSERT INTO checks SELECT id, 'other', seq FROM tasks WHERE id GLOB 'copy[0-9]*'`)
}

func inLedger(h *rig.Home, statement string, args ...any) {
	db, err := sql.Open("sqlite", filepath.Join(h.State, home.Ledger))
	require.NoError(h.T, err)
	defer db.Close()
	result, err := db.Exec(statement, args...)
	require.NoError(h.T, err)
	changed, err := result.RowsAffected()
	require.NoError(h.T, err)
	require.GreaterOrEqual(h.T, changed, int64(stored))
}
