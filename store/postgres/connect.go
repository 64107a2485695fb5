package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// The keepalives make the server drop, within about 25 seconds, the locks and
// the transactions of a machine that has vanished. Compiling a query to machine
// code takes longer than any of these queries.
const sessionSettings = `SET default_transaction_isolation = 'read committed'; SET jit = off;
	SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000;
	SET search_path = `

var (
	errSharedSessions = errors.New("the address is a pooler in transaction mode, which cannot keep Rouse's locks and settings: " +
		"give the database's direct address, or a pooler in session mode")
	errReadOnly = errors.New("the server has become read-only")
)

// checkStillWritable fails for a connection to a server that a failover has made read-only. Such a
// server may keep its connections open, and only a new connection finds the server that took its place.
func checkStillWritable(conn *pgconn.PgConn) error {
	if conn.ParameterStatus("default_transaction_read_only") == "on" {
		return errReadOnly
	}
	return nil
}

// checkOwnSessions refuses a pooler that passes one session around between its clients. It sets
// nothing, since a setting would stay on that session and reach the application's own queries.
//
// Such a pooler hands out either the session that was freed last, which the second
// connection then gets, or another one each time, which the first connection then notices.
func checkOwnSessions(ctx context.Context, config *pgconn.Config) error {
	var conns [2]*pgconn.PgConn
	for i := range conns {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[i] = conn
	}
	usedBy := map[string]*pgconn.PgConn{}
	for range 5 {
		for _, conn := range conns {
			results, err := conn.Exec(ctx, "SELECT pg_backend_pid()").ReadAll()
			if err != nil {
				return err
			}
			session := string(results[0].Rows[0][0])
			if user, used := usedBy[session]; (used && user != conn) || (!used && len(usedBy) == len(conns)) {
				return errSharedSessions
			}
			usedBy[session] = conn
		}
	}
	return nil
}
