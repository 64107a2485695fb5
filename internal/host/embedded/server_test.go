package embedded

import (
	"bytes"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

func boot(tb testing.TB, opts Options) *Server {
	tb.Helper()
	s, err := Start(tb.Context(), opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, s.Stop()) })
	return s
}

func TestBoot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%41 name")
	s := boot(t, Options{Dir: dir})

	t.Run("keeps history for a week", func(t *testing.T) {
		ns, err := dial(t, s).WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
		require.NoError(t, err)
		require.InDelta(t, 7*24, ns.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration().Hours(), 0)
	})

	t.Run("files are the owner's", func(t *testing.T) {
		requireMode(t, dir, 0o700)
		for _, name := range []string{versionFile, "temporal.db", "temporal.db-wal", "temporal.db-shm", "visibility.db"} {
			requireMode(t, filepath.Join(dir, name), 0o600)
		}
	})

	t.Run("every port refuses a client without the key", func(t *testing.T) {
		stranger, err := newIdentity()
		require.NoError(t, err)
		for _, port := range []int{s.ports.frontend, s.ports.history, s.ports.matching} {
			require.NoError(t, greet(s, port, &s.identity.certificate))
			require.ErrorContains(t, greet(s, port, &tls.Certificate{}), "certificate required")
			require.ErrorContains(t, greet(s, port, &stranger.certificate), "remote error: tls")
		}
	})
}

func requireMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, want, info.Mode().Perm(), path)
}

// greet reads the server's first byte, since a TLS 1.3 client learns of a refusal only then.
func greet(s *Server, port int, certificate *tls.Certificate) error {
	config := s.identity.config()
	config.NextProtos = []string{"h2"}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
	conn, err := tls.Dial("tcp", address(port), config)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	return err
}

func TestWorkflowSurvivesRestart(t *testing.T) {
	opts := Options{Dir: t.TempDir()}
	first := boot(t, opts)
	run, err := dial(t, first).ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: queue}, taskShape, time.Duration(0))
	require.NoError(t, err)
	require.NoError(t, first.Stop())

	c := dial(t, boot(t, opts))
	defer startWorker(t, c).Stop()
	require.NoError(t, c.GetWorkflow(t.Context(), run.GetID(), run.GetRunID()).Get(t.Context(), nil))
}

func TestBusyPortIsRetried(t *testing.T) {
	taken, err := net.Listen("tcp", address(0))
	require.NoError(t, err)
	defer taken.Close()

	picks := 0
	s, err := start(t.Context(), Options{Dir: t.TempDir()}, func() (ports, error) {
		p, err := freePorts()
		if each := []*int{&p.frontend, &p.history, &p.matching}; picks < len(each) {
			*each[picks] = taken.Addr().(*net.TCPAddr).Port
		}
		picks++
		return p, err
	})
	require.NoError(t, err)
	require.NoError(t, s.Stop())
	require.Greater(t, picks, 3)
}

func TestInterruptedFirstBoot(t *testing.T) {
	// As after a kill while the second database was being built.
	s := store{t.TempDir()}
	require.NoError(t, s.checkVersions())
	require.NoError(t, s.create(t.Context(), executions))
	draft := s.path(visibility) + unfinished
	for _, path := range []string{draft, draft + "-journal"} {
		require.NoError(t, os.WriteFile(path, []byte("SQLite format 3\x00torn"), 0o600))
	}

	_, err := dial(t, boot(t, Options{Dir: s.dir})).CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{})
	require.NoError(t, err)
	require.NoFileExists(t, draft)
}

func TestOtherSchemaIsRefusedAndKept(t *testing.T) {
	s := store{t.TempDir()}
	require.NoError(t, os.WriteFile(s.path(executions), []byte("theirs"), 0o600))
	_, err := Start(t.Context(), Options{Dir: s.dir})
	require.ErrorContains(t, err, `have schema "unknown"`)

	require.NoError(t, os.WriteFile(filepath.Join(s.dir, versionFile), []byte("temporal 0.9\n"), 0o600))
	_, err = Start(t.Context(), Options{Dir: s.dir})
	require.ErrorContains(t, err, s.dir+` have schema "temporal 0.9"`)

	kept, err := os.ReadFile(s.path(executions))
	require.NoError(t, err)
	require.Equal(t, "theirs", string(kept))
}

func TestSchemaIsPinned(t *testing.T) {
	versions, err := schemaVersions()
	require.NoError(t, err)
	require.Equal(t, "temporal 0.11+f727af79, visibility 0.1+d0044d38", versions,
		"this Temporal server would refuse every existing state directory: add a migration before changing the pin")
}

func TestLogKeepsOnlyTrouble(t *testing.T) {
	var out bytes.Buffer
	stopping := make(chan struct{})
	log := newServerLog(slog.New(slog.NewTextHandler(&out, nil)), stopping)
	log.Info("started")
	log.Warn(expected[0] + ". More words.")
	require.Empty(t, out.String())

	log.Error("disk full")
	close(stopping)
	log.Error("call cancelled")
	require.Contains(t, out.String(), "disk full")
	require.NotContains(t, out.String(), "call cancelled")
}

func TestLogFloodIsCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := newServerLog(slog.New(slog.NewTextHandler(&out, nil)), nil)
		for range 10 * logBurst {
			log.Error("disk full")
		}
		require.Equal(t, logBurst, bytes.Count(out.Bytes(), []byte("disk full")))
	})
}

// lateFrontend stands in for the real one, which on a busy machine may take a call before it is ready.
type lateFrontend struct {
	workflowservice.UnimplementedWorkflowServiceServer
	calls atomic.Int32
}

func (f *lateFrontend) GetSystemInfo(context.Context, *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	if f.calls.Add(1) < 3 {
		return nil, status.Error(codes.Unavailable, "Frontend is not healthy yet")
	}
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func (*lateFrontend) DescribeWorkflowExecution(context.Context, *workflowservice.DescribeWorkflowExecutionRequest) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return nil, status.Error(codes.NotFound, "no such workflow")
}

func TestBootWaitsForAFrontendThatIsNotReady(t *testing.T) {
	id, err := newIdentity()
	require.NoError(t, err)
	listener, err := net.Listen("tcp", address(0))
	require.NoError(t, err)
	frontend := grpc.NewServer(grpc.Creds(credentials.NewTLS(id.config())))
	workflowservice.RegisterWorkflowServiceServer(frontend, &lateFrontend{})
	go func() { _ = frontend.Serve(listener) }()
	defer frontend.Stop()

	s := &Server{identity: id, ports: ports{frontend: listener.Addr().(*net.TCPAddr).Port}}
	require.NoError(t, s.awaitReady(t.Context()))
}
