package service

import (
	"context"
	"fmt"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/keyed"
	"github.com/rouse/rouse/task"
)

// storelessHost returns the parts for a shared queue with no store. Any replica
// may take any step of a task there, so it leaves out all that lives in one home:
// the ledger, the workspace, wakes and applies. Only the command is pinned to a machine.
func (r *Replica) storelessHost() rouse.Host {
	home := r.Home.Host
	return rouse.Host{
		// On the home's own queue, a command would be run by the home's host.
		Runner: r.Machine, Queue: home.Queue + "-shared", Sources: r.Machine.Sources(), Values: r.Machine,
		Classifier: r.Classifier, Reporter: r.Reporter, Notifier: r.Notifier,
		Namespace: home.Namespace, Retention: home.Retention, Logger: home.Logger, SearchAttributes: r.Config().Fleet.SearchAttributes,
		Secrets: func(id task.ID) []string { return append(r.Machine.Secrets(id), r.Config().Secrets()...) },
		Admit:   func(_ context.Context, t task.Task) (task.Spec, error) { return admitStoreless(r.Config(), t) },
	}
}

// sharedCalls returns what answers for the tasks in a shared store, with their host.
func (r *Replica) sharedCalls(shared rouse.Store) *Calls {
	host, readers := r.storelessHost(), new(keyed.Tally[task.ID])
	host.Store, host.Temporal = shared, r.Home.Host.Temporal
	// With no Values of its own, a host keeps in its store what a classifier is shown.
	host.Values = nil
	host.Sources[envelope.Key] = KeySource(shared, func(task.ID) config.Config { return r.Config() })
	host.Applier = r.Machine
	host.Waker = webhookWaker(r.Config, readers.Held)
	host.Admit = func(_ context.Context, t task.Task) (task.Spec, error) { return admitShared(r.Config(), t) }
	host = ForProduct(host, r.Config)
	return &Calls{
		Tasks: rouse.NewClient(host.Temporal, rouse.ClientOptions{Host: &host}), Host: host,
		Config: r.Config, Logger: r.Home.Logger, Readers: readers, shared: true,
		Promise: func(ctx context.Context, t task.Task) api.Dispatched { return Promise(ctx, host.Notifier, t) },
		Route:   func(t *task.Task) { t.Queue = append(r.queues(), host.Queue)[0] },
	}
}

// Promise says who will hear of a shared task or a job in the app, and what would otherwise surprise at its end.
func Promise(ctx context.Context, notifier rouse.Notifier, t task.Task) api.Dispatched {
	reply := api.Dispatched{Task: t, Pushed: t.Delivery.Wake, Remarks: Warnings(t)}
	switch {
	case t.Delivery.Wake && t.AtApp():
		reply.Told = append(reply.Told, "The session will be woken through the app.")
	case t.Delivery.Wake:
		reply.Told = append(reply.Told, "The session will be woken through wake.webhook.")
	case t.Session != "":
		reply.Told = append(reply.Told, "The session will not be woken.")
	}
	succeeded := t
	succeeded.Outcome = &task.Outcome{Kind: task.Succeeded}
	told := "The notice goes to the service's inbox"
	channels, _ := notifier.Channels(ctx, succeeded)
	for _, channel := range channels {
		told, reply.Pushed = told+", and to "+channel, true
	}
	reply.Told = append(reply.Told, told+".")
	return reply
}

// Warnings says at a task's dispatch what will not be checked, and why its result will be held.
func Warnings(t task.Task) []string {
	var warnings []string
	for _, facet := range t.Envelope {
		if facet.Baseline.Doubt != "" {
			warnings = append(warnings, fmt.Sprintf("The verdict will be %s: could not check %s: %s", envelope.Advisory, facet, facet.Baseline.Doubt))
		}
		for _, gap := range facet.Baseline.Gaps {
			warnings = append(warnings, gap.GapWords())
		}
	}
	if t.SkipsFiles() {
		warnings = append(warnings, "No files are checked, as "+t.WhyNoFiles()+".")
	}
	if t.Delivery.Apply != "" && !t.Envelope.Guards() {
		warnings = append(warnings, "The result will wait to be accepted: with no workspace and no declared facet, nothing can show that it still fits.")
	}
	return warnings
}
