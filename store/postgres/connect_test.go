//go:build outside

package postgres_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/store/postgres"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
)

const patience, poll = time.Minute, 10 * time.Millisecond

// behindPgBouncer returns the URL of a new database, by way of a PgBouncer with these settings.
func behindPgBouncer(t *testing.T, server *postgrestest.Server, settings string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, listener.Close())
	// PgBouncer refuses to run as root.
	if os.Getuid() == 0 {
		settings += "\nuser = nobody"
	}
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"[databases]\n* = host=127.0.0.1 port=%s user=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n%s\n",
		server.Port, postgrestest.User, port, settings), 0o600))
	pooler := exec.Command("/usr/sbin/pgbouncer", config)
	require.NoError(t, pooler.Start(), "run .ci/install-cluster")
	t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	}, patience, poll)
	return strings.Replace(server.NewDatabase(t), server.Port, port, 1)
}

func TestBehindAPooler(t *testing.T) {
	server := postgrestest.Start(t)
	for name, settings := range map[string]string{
		"transaction mode":             "pool_mode = transaction",
		"transaction mode, in turns":   "pool_mode = transaction\nserver_round_robin = 1",
		"transaction mode, one server": "pool_mode = transaction\ndefault_pool_size = 1",
	} {
		t.Run(name+" is refused, and nothing is left on a session", func(t *testing.T) {
			url := behindPgBouncer(t, server, settings)
			// The application has opened as many sessions as the pooler allows, up to four.
			var application []*pgx.Conn
			for range 4 {
				application = append(application, connect(t, url+"&default_query_exec_mode=simple_protocol"))
			}
			if strings.Contains(settings, "pool_size") {
				application = application[:1]
			}
			onEachSession := func(check func(*pgx.Conn)) {
				for _, conn := range application {
					execute(t, conn, "BEGIN")
					check(conn)
				}
				for _, conn := range application {
					execute(t, conn, "COMMIT")
				}
			}
			onEachSession(func(*pgx.Conn) {})

			_, err := postgres.Open(t.Context(), url)
			require.ErrorContains(t, err, "transaction mode")
			onEachSession(func(conn *pgx.Conn) {
				var changed int
				require.NoError(t, conn.QueryRow(t.Context(),
					"SELECT count(*) FROM pg_settings WHERE source = 'session' AND name IN ('search_path', 'jit')").Scan(&changed))
				require.Zero(t, changed)
			})
		})
	}
	t.Run("session mode works", func(t *testing.T) {
		s := open(t, behindPgBouncer(t, server, "pool_mode = session"))
		require.NoError(t, s.Add(t.Context(), newTask("a")))
		unlock, err := s.Lock(t.Context(), "target")
		require.NoError(t, err)
		unlock()
	})
}

func TestAFailoverIsFollowed(t *testing.T) {
	old, next, ctx := postgrestest.Start(t), postgrestest.Start(t), t.Context()
	oldURL, nextURL := old.NewDatabase(t), next.NewDatabase(t)
	// The second server has the schema, as a replica would.
	other := open(t, nextURL)
	s := open(t, strings.Replace(oldURL, old.Port, old.Port+",127.0.0.1:"+next.Port, 1))
	require.NoError(t, s.Add(ctx, newTask("before")))
	unlock, err := s.Lock(ctx, "target")
	require.NoError(t, err)
	unlock()

	admin := connect(t, oldURL)
	execute(t, admin, "ALTER SYSTEM SET default_transaction_read_only = on")
	execute(t, admin, "SELECT pg_reload_conf()")
	attempts := 0
	require.Eventually(t, func() bool {
		attempts++
		id := task.ID(fmt.Sprint("after", attempts))
		if s.Add(ctx, newTask(id)) != nil {
			return false
		}
		_, err := other.Get(ctx, id)
		return err == nil
	}, patience, poll, "writes reach the new server")

	unlock, err = s.Lock(ctx, "target")
	require.NoError(t, err)
	defer unlock()
	var held int
	require.NoError(t, connect(t, nextURL).QueryRow(ctx, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").Scan(&held))
	require.Equal(t, 1, held, "locks are taken on the new server")

	_, err = postgres.Open(ctx, oldURL)
	require.ErrorContains(t, err, "read only")
}
