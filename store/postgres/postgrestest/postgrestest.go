// Package postgrestest starts a PostgreSQL server of its own for a test. It
// uses the initdb on PATH, or else that of Debian's package postgresql.
package postgrestest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const (
	// User is the server's superuser. It needs no password.
	User = "postgres"
	// nobody runs the server for root, which it refuses.
	nobody = 65534
)

// Server listens on loopback until its test ends.
type Server struct {
	// Port stays the same over a restart.
	Port string
	// Bin is the directory of PostgreSQL's programs.
	Bin string

	dir       string
	settings  []string
	account   *syscall.Credential
	process   *os.Process
	exited    chan struct{}
	databases atomic.Int32
}

// Start starts a server. Each setting is NAME=VALUE. fsync is off unless one turns it on.
func Start(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	// The directories of tb.TempDir are closed to other users.
	dir, err := os.MkdirTemp("", "rouse-postgres")
	require.NoError(tb, err)
	s := &Server{Port: freePort(tb), Bin: programs(tb), dir: dir, settings: append([]string{"fsync=off"}, settings...)}
	tb.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(dir)
	})
	if os.Getuid() == 0 {
		s.account = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(tb, os.Chown(dir, nobody, nobody))
	}
	out, err := s.command("initdb", "--username="+User, "--auth=trust", "--encoding=UTF8", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "%s", out)
	s.Restart(tb)
	return s
}

// NewDatabase creates an empty database, and returns its URL.
func (s *Server) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	require.NoError(tb, s.exec(tb.Context(), "CREATE DATABASE "+name))
	return s.url(name)
}

// Stop ends the server as a crash would, with no checkpoint.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGQUIT)
		<-s.exited
		s.process = nil
	}
}

// Restart stops the server if it runs, starts it, and waits until it takes queries.
func (s *Server) Restart(tb testing.TB) {
	tb.Helper()
	s.Stop()
	args := []string{"-h", "127.0.0.1", "-p", s.Port, "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(tb, err)
	defer log.Close()
	server, exited := s.command("postgres", args...), make(chan struct{})
	server.Stderr = log
	require.NoError(tb, server.Start())
	s.process, s.exited = server.Process, exited
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	for s.exec(context.Background(), "SELECT") != nil {
		select {
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			require.FailNow(tb, "PostgreSQL did not start", "%s", said)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *Server) url(database string) string {
	return "postgres://" + User + "@127.0.0.1:" + s.Port + "/" + database + "?sslmode=disable"
}

func (s *Server) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.Bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PGDATA=" + filepath.Join(s.dir, "data"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	return cmd
}

func programs(tb testing.TB) string {
	tb.Helper()
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		require.NotEmpty(tb, found, "this test needs PostgreSQL: install it, and put its initdb on PATH")
		initdb = found[len(found)-1]
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	require.NoError(tb, err)
	return filepath.Dir(initdb)
}

func freePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
