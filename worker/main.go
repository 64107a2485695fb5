// Command worker runs one home's tasks. It is a Temporal worker with the Rouse
// plugin, and serves the API that starter calls.
package main

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
)

const usage = `Usage: worker [flags]

Runs the tasks of one state directory (ROUSE_HOME). starter starts it when
needed, so you run it yourself only under a service manager or on a server.
It embeds a Temporal server, unless TEMPORAL_ADDRESS names a cluster.

`

const logMegabytes = 10

// options are the worker's flags.
type options struct {
	logFile            string
	takeOver, onDemand bool
}

func main() {
	var o options
	flag.StringVar(&o.logFile, "log-file", "", "write the log to this `file`, capped at 20 MB, not to stderr")
	flag.BoolVar(&o.takeOver, "take-over", false, "stop a worker that is already running, as a service should")
	flag.BoolVar(&o.onDemand, "on-demand", false, "give way to a caller with looser limits; starter sets this")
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
		if err := run(o); err != nil {
			fmt.Fprintln(os.Stderr, "worker:", err)
			os.Exit(1)
		}
	}
}

func run(o options) error {
	binaries, err := install.Find()
	if err != nil {
		return err
	}
	succession := newSuccession(binaries, o.onDemand)
	ctx := succession.untilSignal()
	dir, err := home.Find(os.Environ())
	if err != nil {
		return err
	}
	unlock, err := lock(ctx, dir, o.takeOver)
	if err != nil {
		return err
	}
	defer unlock()
	// Even opening the stores takes room.
	dir.MakeRoom()
	var log io.Writer = os.Stderr
	if o.logFile != "" {
		log = &lumberjack.Logger{Filename: o.logFile, MaxSize: logMegabytes, MaxBackups: 1}
	}
	return serve(ctx, dir, succession, slog.New(slog.NewJSONHandler(log, nil)))
}
