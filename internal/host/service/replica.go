package service

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/local"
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
	// Home answers for the worker's own tasks.
	Home *Calls
	// Config returns the worker's config as it is now.
	Config func() config.Config
	// These parts know nothing of the home's tasks, one of which may have a shared task's ID.
	Machine    *local.Machine
	Notifier   rouse.Notifier
	Reporter   rouse.Reporter
	Classifier rouse.Classifier
	// OnCluster is false with the embedded server, which no other worker can join.
	OnCluster bool

	store atomic.Pointer[openStore]
}

// openStore has what answers for the store at an address, or else the fault that keeps it from being open.
type openStore struct {
	address string
	calls   *Calls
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
			r.store.Store(&openStore{address: address, fault: err})
			wait.Sleep(ctx, configCheck)
		}
	}
}

func (r *Replica) serveStore(ctx context.Context, address string, start StartWorker) error {
	if len(r.queues()) == 0 {
		return errNoSharedQueue
	}
	shared, err := postgres.Open(ctx, address)
	if err != nil {
		return err
	}
	defer shared.Close()
	calls := r.sharedCalls(shared)
	r.store.Store(&openStore{address: address, calls: calls})
	defer r.store.Store(nil)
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
		// The host's own queue stays, so that a job outlives its queue's removal from the config.
		wanted := append(r.queues(), host.Queue)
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
	}
}

func (r *Replica) queues() []string {
	return slices.DeleteFunc(slices.Clone(r.Config().Fleet.Queues), func(queue string) bool { return queue == r.Home.Host.Queue })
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
	store := r.store.Load()
	if !r.OnCluster {
		store = &openStore{fault: errNoSharedQueue}
	} else if store == nil || store.address != address {
		store = &openStore{fault: errNotOpenYet}
	}
	if store.fault != nil {
		return nil, &api.Error{Code: api.Unavailable, Message: store.fault.Error()}
	}
	return store.calls, nil
}

func (r *Replica) storeTakesWrites(ctx context.Context) bool {
	calls, err := r.calls()
	if err == nil && calls != r.Home {
		// No task has this ID, so the write changes nothing. A read-only server still refuses it.
		err = calls.Host.Store.MarkUnread(ctx, "")
	}
	return err == nil
}
