// Command worker runs one home's tasks. It is a Temporal worker with the Rouse
// plugin, and serves the API that starter calls.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/install"
)

const usage = `Usage: worker [flags]

Runs the tasks of one state directory (ROUSE_HOME). starter starts it when
needed, so you run it yourself only under a service manager or on a server.
It embeds a Temporal server, unless TEMPORAL_ADDRESS names a cluster.

`

const (
	logMegabytes = 10
	// lockWait covers a caller that is only checking whether the lock is held.
	lockWait = time.Second
)

func main() {
	logFile := flag.String("log-file", "", "write the log to this `file`, capped at 20 MB, not to stderr")
	version := flag.Bool("version", false, "print the version")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		flag.Usage()
		os.Exit(2)
	case *version:
		fmt.Println("worker", install.Version())
	default:
		if err := run(*logFile); err != nil {
			fmt.Fprintln(os.Stderr, "worker:", err)
			os.Exit(1)
		}
	}
}

func run(logFile string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	dir, err := home.Find(os.Environ())
	if err != nil {
		return err
	}
	unlock, err := lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	// Even opening the stores takes room.
	dir.MakeRoom()
	var log io.Writer = os.Stderr
	if logFile != "" {
		log = &lumberjack.Logger{Filename: logFile, MaxSize: logMegabytes, MaxBackups: 1}
	}
	return serve(ctx, dir, slog.New(slog.NewJSONHandler(log, nil)))
}

// lock makes this the home's only worker.
func lock(ctx context.Context, dir home.Home) (unlock func(), err error) {
	if err := dir.Ensure(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	file := flock.New(dir.Path(home.WorkerLock), flock.SetPermissions(home.FileMode))
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another worker runs on %s: stop it with `starter daemon stop`, or set another ROUSE_HOME", dir)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}
