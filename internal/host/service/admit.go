package service

import (
	"errors"
	"slices"

	"github.com/rouse/rouse/internal/app"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/task"
)

// Admit completes a task that came through Temporal or the network, and holds it
// to the config. mayWake is the queue's own rule for wakes.
func Admit(settings config.Config, t task.Task, mayWake func(config.Config, task.Delivery) error) (task.Spec, error) {
	spec, err := settings.WithKind(t.Spec)
	if spec.Adopted != nil {
		err = errors.New("a process can be adopted only on its own machine, with starter adopt")
	}
	if t.Contract.Refresh || t.Refreshed != nil || t.NotRefreshed != "" {
		err = errors.New("only a job that starter runs on its own machine can have refresh: drop it")
	}
	// A job that goes elsewhere is its runner's to allow, but an apply runs here.
	if err == nil && (spec.On == "" || spec.Delivery.Apply != "") {
		err = settings.Allows(spec)
	}
	channels := spec.Delivery.Notify
	if !spec.AtApp() {
		err = errors.Join(err, mayWake(settings, spec.Delivery))
	} else if channels = slices.DeleteFunc(slices.Clone(channels), func(name string) bool { return name == task.App }); settings.App.URL == "" {
		err = errors.Join(err, app.ErrNoApp)
	}
	if err = errors.Join(err, settings.CheckChannels(channels)); err != nil {
		return spec, task.Refuse(err)
	}
	return spec, nil
}

// admitShared is Admit for a shared queue that has a store. Only a task that the store does not know comes here.
func admitShared(settings config.Config, t task.Task) (task.Spec, error) {
	if t.Placement != nil || t.Outcome != nil || t.Contract.Matched {
		return t.Spec, task.Refuse(errors.New("only a worker sets placement, outcome and matched: start the task from its spec alone"))
	}
	return Admit(settings, t, mayWakeByWebhook)
}

// admitStoreless is Admit for a shared queue that has no store.
func admitStoreless(settings config.Config, t task.Task) (task.Spec, error) {
	spec, err := Admit(settings, t, config.Config.AllowsWake)
	c, d := spec.Contract, spec.Delivery
	if err == nil && (spec.AtApp() || d.Apply != "" || d.Wake || d.Resume || c.Key != "" || len(spec.After)+len(c.Depends)+len(c.Requires) > 0) {
		err = task.Refuse(errors.New("this shared queue has no store, which a job in the app, apply, wake, after, key, depends and requires need: set store in its workers' config"))
	}
	return spec, err
}
