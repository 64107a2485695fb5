// Package client is what every front end does to reach the worker: find the
// home, start a worker if none runs, and hand over a task.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"os"
	"syscall"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/handover"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
)

var (
	// ErrNotRunning says that no worker listens on the home's socket.
	ErrNotRunning = errors.New("the worker is not running")
	// ErrUnavailable says that no worker could be reached or started.
	ErrUnavailable = errors.New("the worker is unavailable")
	// errDropped says that the worker went away in the middle of a call.
	errDropped = errors.New("the worker stopped in the middle of the call")
)

// callAttempts bounds the retries of one call across restarts of the worker.
const callAttempts = 5

// Client reaches one home's worker on behalf of one caller. It starts a worker
// when none runs, and replaces one of an older build or with tighter limits.
type Client struct {
	Home    home.Home
	Install install.Install
	// Env is the caller's environment.
	Env program.Env
	// AnyBuild leaves the running worker alone, whatever its build and limits. A
	// long-lived process sets it, since it may itself be the older of the two.
	AnyBuild bool
	// Service, if set, answers in place of the home's worker.
	Service *Service
	// startedByWorker is set in a guard and in a supervisor.
	startedByWorker bool
	// beforeRetry, if set, is called before a call is made again.
	beforeRetry func() error
	// handOver, if set, goes to the worker with each call.
	handOver *os.File
}

// New returns the client for the home that env names.
func New(env program.Env) (Client, error) {
	found, err := home.Find(env)
	if err != nil {
		return Client{}, err
	}
	binaries, err := install.Find()
	return Client{Home: found, Install: binaries, Env: env}, err
}

// Do implements api.Doer. Every endpoint can be repeated, so a call that the
// worker's death cut short is made again.
func (c Client) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	if c.Service != nil {
		return c.Service.Do(ctx, path, body)
	}
	// Only the first attempt names a candidate. A later one may come hours later, and
	// meets a worker that this caller or another has only just started.
	for attempt, candidate := 1, c.candidate(); ; attempt, candidate = attempt+1, nil {
		reply, err := c.once(ctx, path, body, candidate)
		failure, _ := errors.AsType[*api.Error](err)
		switch {
		case ctx.Err() != nil:
			// Whatever else went wrong followed from the caller's leaving.
			return nil, ctx.Err()
		case err == nil:
			return reply, nil
		case attempt == callAttempts:
			return nil, fmt.Errorf("%w: %w. See %s", ErrUnavailable, err, c.Home.Path(home.WorkerLog))
		case failure != nil && failure.Code == api.OtherBuild:
			err = c.replaceWorker(ctx)
		case errors.Is(err, ErrNotRunning), cutShort(err):
			err = c.EnsureWorker(ctx)
		}
		if err == nil && c.beforeRetry != nil {
			err = c.beforeRetry()
		}
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
}

// cutShort reports whether the worker died or stopped during a call.
func cutShort(err error) bool {
	failure, _ := errors.AsType[*api.Error](err)
	return errors.Is(err, errDropped) || (failure != nil && failure.Code == api.Stopping)
}

// IfRunning returns a Doer that starts no worker, and gives ErrNotRunning instead.
func (c Client) IfRunning() api.Doer {
	if c.Service != nil {
		return c.Service
	}
	return ifRunning{client: c}
}

type ifRunning struct {
	client    Client
	candidate http.Header
}

func (r ifRunning) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	return r.client.once(ctx, path, body, r.candidate)
}

// once makes one call on a connection of its own. A short-lived process has no
// use for http.Client's pool and its goroutines.
func (c Client) once(ctx context.Context, path string, body []byte, candidate http.Header) (io.ReadCloser, error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	reply := &replyBody{conn: conn, unhook: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://rouse"+path, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Join(err, reply.Close())
	}
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, candidate)
	// A refusal may come, and the connection close, before all of a large request is written.
	_ = request.Write(handover.Sender(conn, c.handOver))
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // replyBody closes the connection.
	if err != nil {
		_ = reply.Close()
		return nil, errDropped
	}
	reply.Reader = response.Body
	if response.StatusCode == http.StatusOK {
		return reply, nil
	}
	defer reply.Close()
	failure := &api.Error{Code: api.Failed, Message: "the worker answered " + response.Status}
	_ = json.NewDecoder(reply).Decode(failure)
	return nil, failure
}

func (c Client) dial(ctx context.Context) (conn net.Conn, err error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	err = c.Home.WithSocket(func(path string) error {
		// This dial never waits. Given the deadline, it could time out before ctx has ended, and the worker would get the blame.
		conn, err = new(net.Dialer).DialContext(context.WithoutCancel(ctx), "unix", path)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrNotRunning
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: %w. It serves only its owner; in an agent's sandbox, allow Unix sockets in %s, or use the MCP server (starter setup)", ErrUnavailable, err, c.Home)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return conn, nil
}

type replyBody struct {
	io.Reader
	conn   net.Conn
	unhook func() bool
}

func (r *replyBody) Close() error {
	r.unhook()
	return r.conn.Close()
}
