// Package daemon is the worker's own part: it fills in the plugin's host from
// the home and the config, serves the API, and sweeps.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/install"
	"github.com/rouse/rouse/internal/ledger"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/internal/supervisor"
	"github.com/rouse/rouse/internal/wake"
	"github.com/rouse/rouse/local"
	"github.com/rouse/rouse/task"
)

// Embedded stands for the address of the in-process server.
const Embedded = "embedded"

// Options is what the worker's main hands over.
type Options struct {
	Home    home.Home
	Install install.Install
	// Env is the worker's own environment.
	Env    program.Env
	Logger *slog.Logger

	Temporal client.Client
	// Address is the cluster's, or Embedded.
	Address   string
	Namespace string
	Pages     Pages
	// Monitor serves /healthz and /metrics.
	Monitor http.Handler
}

// Daemon is one home's worker.
type Daemon struct {
	Options
	// build is the worker binary as it was at the start.
	build      string
	identity   string
	started    time.Time
	configPath string

	configs  *config.Store
	ledger   *ledger.Ledger
	records  *records
	sessions session.Store
	machine  *local.Machine
	runner   *runner
	turns    *turns
	notifier *notifier
	courier  *wake.Courier
	guard    *guard
	host     rouse.Host
	tasks    *rouse.Client

	// perTask lets one request at a time admit or steer a task.
	perTask keyedMutex[task.ID]
	// readers counts, for each task, the calls of its own session that wait for it.
	readers tally[task.ID]
	// starting holds a token for each workflow that is being started.
	starting chan struct{}
	// stop ends Serve.
	stop context.CancelFunc
	// background is the work that must end before the stores close.
	background sync.WaitGroup
}

// Open opens the home's stores. The caller holds the home's lock.
func Open(ctx context.Context, options Options) (*Daemon, error) {
	d := &Daemon{Options: options, build: options.Install.Build(), started: time.Now().UTC(), sessions: session.Store{Home: options.Home}}
	d.Env = install.WorkerEnv(options.Env)
	d.configs = config.NewStore(d.Home.Path(home.Configs), checkConfig)
	var err error
	if d.configPath, err = home.FindConfig(d.Env); err != nil {
		return nil, err
	}
	d.Env = d.Env.With("ROUSE_HOME", string(d.Home)).With("ROUSE_CONFIG", d.configPath)
	if d.identity, err = identify(d.Home); err != nil {
		return nil, err
	}
	if d.ledger, err = ledger.Open(ctx, d.Home.Path(home.Ledger)); err != nil {
		return nil, err
	}
	d.guard = newGuard(d.Install, d.Env, d.Logger)
	if d.records, err = newRecords(d.ledger, d.guard.need); err != nil {
		return nil, errors.Join(err, d.ledger.Close())
	}
	d.machine, err = local.Open(local.Options{Dir: string(d.Home), Supervisor: []string{d.Install.Starter(), "supervise"}, Env: d.Env, Allow: d.allow})
	if err != nil {
		return nil, errors.Join(err, d.ledger.Close())
	}
	d.wire()
	for _, t := range d.records.open() {
		d.machine.Resume(t)
	}
	return d, nil
}

func (d *Daemon) wire() {
	d.runner = &runner{Machine: d.machine}
	d.notifier = &notifier{ledger: d.ledger, records: d.records, setting: d.setting}
	d.starting = make(chan struct{}, startsAtOnce)
	d.turns = newTurns(d.records, func(id task.ID) int { return d.configOf(id).Parallel })
	d.records.onEnd = func(id task.ID) {
		d.turns.poke()
		supervisor.Dismiss(d.Home.Task(id))
	}
	d.courier = wake.New(d.sessions, sessionTasks{d})
	d.host = rouse.Host{
		Runner: d.runner, Queue: d.TaskQueue(), Scheduler: d.turns, Admit: d.vetForHome,
		Sources: d.sources(), Classifier: classifier{d}, Applier: applier{d},
		Waker: d.courier, Reporter: reporter{d}, Notifier: d.notifier, KeepsReceipts: true, Recorder: d.records, Secrets: d.secrets,
	}
	d.tasks = rouse.NewClient(d.Temporal, rouse.ClientOptions{TaskQueue: d.TaskQueue(), Host: &d.host, Archive: d.records})
}

// Host returns the parts for the plugin.
func (d *Daemon) Host() rouse.Host { return d.host }

// TaskQueue is this home's own queue.
func (d *Daemon) TaskQueue() string {
	return cmp.Or(d.Env.Get("ROUSE_TASK_QUEUE"), "rouse-"+d.identity)
}

// workflowID keeps two homes on one cluster apart, though both may use --id build.
func (d *Daemon) workflowID(id task.ID) string {
	if d.Address == Embedded {
		return rouse.WorkflowID(id)
	}
	return rouse.WorkflowID(id) + "@" + d.identity
}

// Close closes the stores. It stops no job.
func (d *Daemon) Close() error {
	d.background.Wait()
	d.guard.dismiss()
	return errors.Join(d.machine.Close(), d.ledger.Close())
}

// identify returns the name of the home, which stays the same if the host's changes.
func identify(h home.Home) (string, error) {
	stored, err := os.ReadFile(h.Path(home.Identity))
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(stored)), err
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	name := fmt.Sprintf("%s-%s", host, task.NewID())
	return name, renameio.WriteFile(h.Path(home.Identity), []byte(name+"\n"), home.FileMode, renameio.WithTempDir(string(h)))
}
