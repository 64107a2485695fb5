package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/rouse/rouse/internal/machine/handover"
	"github.com/rouse/rouse/internal/machine/home"
)

// drainTimeout is how long a stop waits for replies that are being written.
const drainTimeout = 2 * time.Second

// Serve answers on the home's socket, until ctx ends or a caller asks it to stop.
// Each request passes through front first.
func (d *Daemon) Serve(ctx context.Context, front func(http.Handler) http.Handler) error {
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	listener, err := d.listen()
	if err != nil {
		return fmt.Errorf("listen on %s: %w", d.Home.Path(home.Socket), err)
	}
	defer func() { _ = os.Remove(d.Home.Path(home.Socket)) }()
	server := &http.Server{
		Handler:           front(d.routes(ctx)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       handover.ConnContext,
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(d.Logger.Handler(), slog.LevelWarn),
	}
	inherited := d.machine.OpenTasks()
	d.background.Go(func() { d.takeOver(ctx, inherited) })
	d.background.Go(func() { d.pruneSessionsUntil(ctx) })
	d.background.Go(func() { d.refresher.Run(ctx) })
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(handover.Listener{UnixListener: listener}) }()
	d.Logger.Info("serving", "home", d.Home, "temporal", d.Address, "task_queue", d.TaskQueue())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	_ = server.Shutdown(draining)
	d.machine.AwaitSafeStop()
	return server.Close()
}

func (d *Daemon) listen() (listener *net.UnixListener, err error) {
	// The home's lock is ours, so a socket that is there is a dead worker's.
	_ = os.Remove(d.Home.Path(home.Socket))
	err = d.Home.WithSocket(func(path string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(d.Home.Path(home.Socket), home.FileMode)
}
