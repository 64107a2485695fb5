package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/internal/host/metrics"
	"github.com/rouse/rouse/internal/machine/home"
)

const (
	healthTimeout = 3 * time.Second
	idleTimeout   = 2 * time.Minute
)

// monitor serves /healthz and /metrics. Both only read, and tell of no task.
func monitor(dir home.Home, connection client.Client, registry *metrics.Registry) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", registry.HTTP())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
		defer cancel()
		// Temporal's own health check would pass with a revoked key or a deleted namespace.
		_, err := connection.DescribeWorkflowExecution(ctx, "rouse.health", "")
		if _, answered := errors.AsType[*serviceerror.NotFound](err); err != nil && !answered {
			http.Error(w, "Temporal does not answer, or refuses this worker", http.StatusServiceUnavailable)
		} else if dir.CheckSpace() != nil {
			// Temporal calls itself healthy on a full disk.
			http.Error(w, "the disk is full", http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}

// listen serves on a TCP address, for those who cannot reach the socket.
func listen(address string, handler http.Handler) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on ROUSE_LISTEN: %w. Give it another address", err)
	}
	// There is no limit on a whole call, since one may wait for a task.
	server := &http.Server{Handler: handler, ReadHeaderTimeout: healthTimeout, IdleTimeout: idleTimeout}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}
