package service

import (
	"context"
	"errors"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/app"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/task"
)

// ForProduct returns a host, which has a store, with the app and the limits of a config as it is at each use.
func ForProduct(host rouse.Host, settings func() config.Config) rouse.Host {
	host.Limits = func() rouse.Limits {
		limits := settings().Limits
		return rouse.Limits{Jobs: limits.Jobs, JobsPerOwner: limits.JobsPerOwner, OpenPerOwner: limits.OpenPerOwner, InboxAge: limits.InboxAge.Std()}
	}
	return app.Into(host, func() app.Address { return app.Address(settings().App) })
}

func (c *Calls) report(ctx context.Context, r api.ReportRequest) (api.None, error) {
	t, err := c.Host.Store.Get(ctx, r.ID)
	if err == nil && t.AtApp() {
		err = app.Report(ctx, engine.New(c.Host), t, r.AttemptID, r.JobReport)
	} else if err == nil || errors.Is(err, task.ErrNotFound) {
		// The job of a task that has been erased is to stop too.
		err = app.ErrUnwanted
	}
	return api.None{}, err
}

func (c *Calls) forget(ctx context.Context, r api.ForgetRequest) (api.Counted, error) {
	count, err := c.Tasks.Forget(ctx, r.Owner, r.Sessions...)
	return api.Counted{Count: count}, err
}
