package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/store/postgres"
)

// configCheck is how soon an edit to store or fleet.queues takes effect.
const configCheck = 2 * time.Second

var (
	errNoSharedQueue = errors.New("store is set, but no queue is shared: set TEMPORAL_ADDRESS to a cluster, and name in fleet.queues a queue other than ROUSE_TASK_QUEUE")
	errNotOpenYet    = errors.New("the store is not open yet")
)

// Replica is one worker's part in the queues that its config shares with others.
type Replica struct {
	// Home answers for the worker's own tasks. Its host lends the parts that keep nothing of a task.
	Home *Calls
	// Config returns the worker's config as it is now.
	Config func() config.Config
	// Runner must not be a rouse.Forgetter, or a shared task's expiry would delete a home's task of the same ID.
	Runner rouse.FleetRunner
	// Notifier goes by the worker's config alone.
	Notifier rouse.Notifier
	// OnCluster is false with the embedded server, which no other worker can join.
	OnCluster bool

	firstQueue atomic.Pointer[string]

	mu sync.Mutex
	// shared answers for the store at address, or else fault says why that is not open.
	shared  *Calls
	address string
	fault   error
}

// StartWorker has a host poll a task queue, and returns what stops it.
type StartWorker func(queue string, host rouse.Host) (stop func(), err error)

// Serve keeps one worker on each shared queue that the config names, until ctx ends.
func (r *Replica) Serve(ctx context.Context, start StartWorker) {
	for r.OnCluster && ctx.Err() == nil {
		address := r.Config().Store
		if address == "" {
			r.serveQueues(ctx, address, r.storelessHost(), start)
			continue
		}
		// A store that cannot be opened leaves the queues to the other replicas. Nothing stands in for it.
		if err := r.serveStore(ctx, address, start); err != nil && ctx.Err() == nil {
			if previous := r.Fault(); previous == nil || previous.Error() != err.Error() {
				r.Home.Logger.Error("the shared queues are not served", "error", err)
			}
			r.set(address, nil, err)
			wait.Sleep(ctx, configCheck)
		}
	}
}

func (r *Replica) serveStore(ctx context.Context, address string, start StartWorker) error {
	queues := r.queues()
	if len(queues) == 0 {
		return errNoSharedQueue
	}
	shared, err := postgres.Open(ctx, address)
	if err != nil {
		return err
	}
	defer shared.Close()
	calls := r.sharedCalls(shared)
	stop, err := start(calls.Host.Queue, calls.Host)
	if err != nil {
		return err
	}
	defer stop()
	r.firstQueue.Store(&queues[0])
	r.set(address, calls, nil)
	defer r.set("", nil, nil)
	r.serveQueues(ctx, address, calls.Host, start)
	return nil
}

// serveQueues returns when ctx ends, or the config names another store.
func (r *Replica) serveQueues(ctx context.Context, address string, host rouse.Host, start StartWorker) {
	serving := map[string]func(){}
	defer func() {
		for _, stop := range serving {
			stop()
		}
	}()
	for ; ctx.Err() == nil; wait.Sleep(ctx, configCheck) {
		// The order matters: one edit may add both a queue and its store.
		wanted := r.queues()
		if r.Config().Store != address {
			return
		}
		for queue, stop := range serving {
			if !slices.Contains(wanted, queue) {
				stop()
				delete(serving, queue)
			}
		}
		for _, queue := range wanted {
			if serving[queue] != nil {
				continue
			}
			if stop, err := start(queue, host); err != nil {
				r.Home.Logger.Error("a fleet queue is not served", "error", err)
			} else {
				serving[queue] = stop
			}
		}
		if len(wanted) > 0 {
			r.firstQueue.Store(&wanted[0])
		}
	}
}

func (r *Replica) queues() []string {
	return slices.DeleteFunc(slices.Clone(r.Config().Fleet.Queues), func(queue string) bool { return queue == r.Home.Host.Queue })
}

func (r *Replica) set(address string, shared *Calls, fault error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.address, r.shared, r.fault = address, shared, fault
}

// Fault says why the config's store is not open, if it is not.
func (r *Replica) Fault() error {
	_, err := r.calls()
	return err
}

// calls returns what answers on the network. With no store that is the home, whose tasks stay on its own queue.
func (r *Replica) calls() (*Calls, error) {
	address := r.Config().Store
	if address == "" {
		return r.Home, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	fault := r.fault
	if !r.OnCluster {
		fault = errNoSharedQueue
	} else if address != r.address {
		fault = errNotOpenYet
	}
	if fault != nil {
		return nil, &api.Error{Code: api.Unavailable, Message: fault.Error()}
	}
	return r.shared, nil
}

func (r *Replica) storeTakesWrites(ctx context.Context) bool {
	calls, err := r.calls()
	if err == nil && calls != r.Home {
		// No task has this ID, so the write changes nothing. A read-only server still refuses it.
		err = calls.Host.Store.MarkUnread(ctx, "")
	}
	return err == nil
}
