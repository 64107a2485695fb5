// Package daemon is the worker's own part: it fills in the plugin's host from
// the home and the config, and serves the API.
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
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/agent/refresh"
	"github.com/rouse/rouse/internal/agent/session"
	"github.com/rouse/rouse/internal/agent/waker"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/control"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/host/service"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/keyed"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/store/sqlite"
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
	identity   string
	started    time.Time
	configPath string

	configs  *config.Store
	ledger   *sqlite.Store
	sessions session.Store
	machine  *local.Machine
	// shared keeps the tasks of the queues that replicas share.
	shared    *local.Machine
	notifier  *notifier
	sender    *waker.Sender
	refresher *refresh.Refresher
	guard     *guard
	host      rouse.Host
	engine    engine.Host
	tasks     *rouse.Client
	control   *control.Tasks
	calls     *service.Calls
	replica   *service.Replica

	// dispatching lets one request at a time use an ID.
	dispatching keyed.Mutex[task.ID]
	// collecting lets one call at a time collect a session's answers.
	collecting keyed.Mutex[task.SessionID]
	// readers counts, for each task, the calls of its own session that wait for it.
	readers keyed.Tally[task.ID]
	// polled holds the tasks whose callers have polled for them lately.
	polled keyed.Tally[task.ID]
	// baselines holds a *task.Task for each job of an agent's own that has yet to start.
	baselines sync.Map
	// starting holds a token for each workflow that is being started.
	starting chan struct{}
	// damaged is set once a call has found the ledger damaged.
	damaged atomic.Bool
	// stop ends Serve.
	stop context.CancelFunc
	// background is the work that must end before the stores close.
	background sync.WaitGroup
}

// Open opens the home's stores. The caller holds the home's lock.
func Open(ctx context.Context, options Options) (*Daemon, error) {
	d := &Daemon{Options: options, started: time.Now().UTC(), sessions: session.Store{Home: options.Home}}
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
	d.machine, err = local.Open(local.Options{
		Dir: string(d.Home), Supervisor: []string{d.Install.Starter(), "supervise"}, Env: d.Env,
		Allow:      func(spec task.Spec) error { return d.ownConfig().Allows(spec) },
		ApplyToken: func() string { return d.ownConfig().Fleet.ApplyToken },
	})
	if err != nil {
		return nil, err
	}
	if d.shared, err = d.machine.OpenShared(); err != nil {
		return nil, errors.Join(err, d.machine.Close())
	}
	ledgerIsEmpty, err := d.openLedger(ctx)
	if err != nil {
		return nil, errors.Join(err, d.machine.Close())
	}
	d.wire()
	if ledgerIsEmpty {
		d.restoreLedger(ctx)
	}
	open, err := d.ledger.List(ctx, task.Filter{Open: true})
	if err = errors.Join(err, d.machine.MoveTargetsTo(ctx, d.ledger)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	for _, t := range open {
		if d.isPolled(t.ID) {
			d.awaitPoll(t.ID)
		}
	}
	return d, nil
}

func (d *Daemon) wire() {
	d.guard = &guard{starter: d.Install.Starter(), env: d.Env, logger: d.Logger}
	d.starting = make(chan struct{}, startsAtOnce)
	d.notifier = &notifier{setting: d.setting}
	d.machine.Hooks = local.Hooks{
		Parallel: func(id task.ID) int { return d.configOf(id).Parallel },
		AnyOpen:  d.guard.need, NeedsEnv: d.needsEnv, Restore: d.restore,
	}
	d.sender = &waker.Sender{
		Sessions: d.sessions, Route: d.routeOf,
		Answered: d.resumedAgentSaid,
		Noted:    func(id task.SessionID) { d.collectAnswers(context.Background(), id) },
	}
	d.refresher = d.newRefresher()
	d.host = rouse.Host{
		Store: d.ledger, Temporal: d.Temporal, Retention: d.retention, Logger: d.Logger, Recorder: d,
		Runner: runner{d.machine, d}, Queue: d.TaskQueue(), Scheduler: d.machine, Admit: d.vet, Secrets: d.secrets,
		Sources: d.sources(), Applier: d.machine, Reporter: settingOf(d.setting), Notifier: d.notifier,
		Classifier: rouse.ValueClassifier(settingOf(d.setting).classify), Values: d.machine, SearchAttributes: d.Address == Embedded,
		Waker: &rouse.MergingWaker{
			Send: d.sender.Send, Rules: d.sender.Rules, Activity: d.sender.Activity, BeingRead: d.isBeingRead, Unreachable: d.sender.Unreachable,
			Withhold: d.refresher.Withhold,
		},
	}
	d.host.Namespace = d.Namespace
	d.host = service.ForProduct(d.host, d.ownConfig)
	d.tasks = rouse.NewClient(d.Temporal, rouse.ClientOptions{TaskQueue: d.TaskQueue(), Host: &d.host})
	d.engine = engine.New(d.host)
	d.control = control.New(d.Temporal, d.engine, d.TaskQueue(), nil)
	d.wireService()
}

// ownConfig returns the worker's own config as it is now.
func (d *Daemon) ownConfig() config.Config { return d.configs.LastGood(d.configPath) }

func (d *Daemon) retention() time.Duration { return d.ownConfig().Retention.Std() }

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

// runner is the machine, and spares the embedded server's files the history of a task that has expired.
type runner struct {
	*local.Machine
	d *Daemon
}

// Forget implements rouse.Forgetter.
func (r runner) Forget(id task.ID) error {
	if d := r.d; d.Address == Embedded {
		ctx, cancel := context.WithTimeout(context.Background(), temporalTimeout)
		defer cancel()
		// If this fails, the namespace's own retention deletes it.
		_, _ = d.Temporal.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace: d.Namespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: d.workflowID(id)},
		})
	}
	return r.Machine.Forget(id)
}

// Close closes the stores. It stops no job.
func (d *Daemon) Close() error {
	d.background.Wait()
	d.guard.dismiss()
	err := errors.Join(d.shared.Close(), d.machine.Close(), d.ledger.Close())
	if d.damaged.Load() {
		return d.setLedgerAside()
	}
	return err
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
