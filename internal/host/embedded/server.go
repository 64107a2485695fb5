// Package embedded runs the real Temporal server inside this process, on SQLite.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/server/temporal"
	"google.golang.org/grpc"
)

const (
	namespace    = "default"
	bootAttempts = 5
	readyTimeout = time.Minute
	readyPause   = 5 * time.Millisecond
)

// Options configures Start.
type Options struct {
	// Dir holds the databases. The caller makes sure that only one server uses it at a time.
	Dir string
	// Logger receives the server's warnings and errors. Nil means slog.Default.
	Logger *slog.Logger
}

// Server is a running Temporal server.
type Server struct {
	ports    ports
	identity *identity
	stop     func() error
}

// Start boots the server and returns once a workflow can be started without delay.
// The context bounds the boot only.
func Start(ctx context.Context, opts Options) (*Server, error) {
	return start(ctx, opts, freePorts)
}

func start(ctx context.Context, opts Options, pickPorts func() (ports, error)) (*Server, error) {
	logger := cmp.Or(opts.Logger, slog.Default())
	store, err := openStore(ctx, opts.Dir, logger)
	if err != nil {
		return nil, err
	}
	id, err := newIdentity()
	if err != nil {
		return nil, fmt.Errorf("make the Temporal server's TLS key: %w", err)
	}

	// The server takes port numbers, not listeners, so another process can get there first.
	for attempt := 1; ; attempt++ {
		s := &Server{identity: id}
		if s.ports, err = pickPorts(); err != nil {
			return nil, fmt.Errorf("find free loopback ports for the Temporal server: %w", err)
		}
		err = s.boot(ctx, store, logger)
		if err == nil {
			return s, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) || attempt == bootAttempts {
			return nil, fmt.Errorf("start the Temporal server in %s: %w", opts.Dir, err)
		}
	}
}

// ClientOptions returns what a client needs to reach the server. It holds this boot's private key.
func (s *Server) ClientOptions() client.Options {
	return client.Options{
		HostPort:  address(s.ports.frontend),
		Namespace: namespace,
		ConnectionOptions: client.ConnectionOptions{
			TLS:             s.identity.config(),
			GrpcCompression: &client.GrpcCompressionNone{}, // on loopback, gzip only costs time
		},
	}
}

// Stop ends calls in flight and stops the server. Later calls do nothing.
func (s *Server) Stop() error { return s.stop() }

func (s *Server) boot(ctx context.Context, store store, logger *slog.Logger) error {
	running, halt := context.WithCancel(context.WithoutCancel(ctx))
	server, err := newServer(
		temporal.WithConfig(staticConfig(store, s.ports)),
		temporal.ForServices(services),
		temporal.WithStaticHosts(s.ports.hosts()),
		temporal.WithDynamicConfigClient(dynamicConfig()),
		temporal.WithTLSConfigFactory(s.identity),
		temporal.WithLogger(newServerLog(logger, running.Done())),
		temporal.WithChainedFrontendGrpcInterceptors(endCallsWith(running)),
	)
	if err != nil {
		halt()
		return err
	}
	s.stop = sync.OnceValue(func() error {
		halt()
		return server.Stop()
	})
	if err = server.Start(); err == nil {
		err = s.awaitReady(ctx)
	}
	if err != nil {
		return errors.Join(err, s.stop())
	}
	return nil
}

// newServer binds the ports, and turns the fatal log of a failed bind into an error.
func newServer(opts ...temporal.ServerOption) (server temporal.Server, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			err = cause
		default:
			panic(cause)
		}
	}()
	return temporal.NewServer(opts...)
}

// endCallsWith cuts long polls short at Stop, which would otherwise wait a second for them.
func endCallsWith(running context.Context) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(running, cancel)()
		return next(ctx, req)
	}
}

// awaitReady tries again by itself, since the frontend refuses calls for a moment
// after its start, and the SDK does not repeat a client's first call.
func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for ; ; time.Sleep(readyPause) {
		err := s.checkReady(ctx)
		if _, early := errors.AsType[*serviceerror.Unavailable](err); !early || ctx.Err() != nil {
			return err
		}
	}
}

// checkReady asks for a workflow that does not exist. Unlike a health check,
// the answer needs the namespace, the history shard and the database.
func (s *Server) checkReady(ctx context.Context) error {
	opts := s.ClientOptions()
	opts.Logger = sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))
	c, err := client.DialContext(ctx, opts)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.DescribeWorkflowExecution(ctx, "embedded-server-ready", "")
	if _, answered := errors.AsType[*serviceerror.NotFound](err); answered {
		return nil
	}
	return err
}
