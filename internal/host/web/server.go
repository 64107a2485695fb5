// Package web serves the Temporal Web UI and Rouse's own pages to their owner only.
package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// Options configures Listen.
type Options struct {
	// AddressFile keeps the port and the token. Unless NewAddress is set, Listen
	// gives ErrNoAddress where it would have to choose others.
	AddressFile string
	NewAddress  bool
	// Temporal reaches the embedded server or a cluster, with any TLS, credentials and headers.
	Temporal client.Options
	// Pages gets every request under /rouse/, with its path unchanged.
	// Its pages may use inline styles, but no inline scripts.
	Pages http.Handler
	// Logger receives the HTTP server's errors.
	Logger *slog.Logger
}

// Server is a guarded web server on loopback.
type Server struct {
	guard   *guard
	http    *http.Server
	release func()
}

// Listen connects to Temporal and starts serving on loopback.
func Listen(opts Options) (_ *Server, err error) {
	at, listeners, err := listenAt(opts.AddressFile, opts.NewAddress, opts.Logger)
	if err != nil {
		return nil, fmt.Errorf("open a loopback port for the Web UI: %w", err)
	}
	defer func() {
		if err != nil {
			closeAll(listeners)
		}
	}()
	conn, disconnect, err := connect(opts.Temporal, opts.Logger)
	if err != nil {
		return nil, fmt.Errorf("connect the Web UI to Temporal at %s: %w", opts.Temporal.HostPort, err)
	}
	ui, err := temporalUI(conn, opts.Temporal.Namespace)
	if err != nil {
		disconnect()
		return nil, fmt.Errorf("load the Web UI: %w", err)
	}
	s := serve(at, listeners, routes(ui, opts.Pages), opts.Logger)
	s.release = disconnect
	return s, nil
}

func closeAll(listeners []*net.TCPListener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

func routes(ui, pages http.Handler) http.Handler {
	// Not a ServeMux, which would rewrite workflow IDs that hold dots and slashes.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/rouse/") {
			pages.ServeHTTP(w, r)
			return
		}
		ui.ServeHTTP(w, r)
	})
}

func serve(at address, listeners []*net.TCPListener, handler http.Handler, logger *slog.Logger) *Server {
	s := &Server{guard: newGuard(at, handler), release: func() {}}
	s.http = &http.Server{
		Handler:           ownerOnly(s.guard),
		ConnContext:       notePeer,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	for _, listener := range listeners {
		go func() {
			if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				logger.Error("the Web UI stopped serving", "error", err)
			}
		}()
	}
	return s
}

// URL returns an address that carries the token and lands on path, which is already escaped.
func (s *Server) URL(path string) string {
	return "http://" + s.guard.numericHost + path + "?" + tokenParameter + "=" + s.guard.token
}

// Close drops every connection.
func (s *Server) Close() error {
	defer s.release()
	return s.http.Close()
}

// WorkflowPath is the page of a workflow's latest run, and for "" the list of all.
func WorkflowPath(namespace, workflowID string) string {
	list := "/namespaces/" + url.PathEscape(namespace) + "/workflows"
	if workflowID == "" {
		return list
	}
	return list + "/" + url.PathEscape(workflowID)
}
