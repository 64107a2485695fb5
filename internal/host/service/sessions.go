package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/adapters"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

func (c *Calls) changeSession(ctx context.Context, r api.SessionRequest) (api.SessionReply, error) {
	if err := task.ValidateName("session", string(r.Session)); err != nil {
		return api.SessionReply{}, task.Refuse(err)
	}
	settings := c.Config()
	if _, elsewhere := settings.SourceOf(r.Session); elsewhere && len(r.Set) > 0 {
		return api.SessionReply{}, task.Refuse(fmt.Errorf(
			"the keys of session %s come from an HTTP source in %s, so these would never be read: narrow its `sessions`", r.Session, settings.Path))
	}
	change := store.SessionChange{Set: r.Set, Unset: r.Unset}
	if r.Clear {
		change.Cleared = time.Now()
	}
	if r.Prompt {
		change.Prompted = time.Now()
	}
	var err error
	if c.BeforeSession != nil {
		err = c.BeforeSession(ctx, r.Session)
	}
	if err == nil && (r.Clear || r.Prompt || len(r.Set)+len(r.Unset) > 0) {
		err = c.Tasks.ChangeSession(ctx, r.Session, change)
	}
	if err != nil {
		return api.SessionReply{}, err
	}
	times, timesErr := c.Host.Store.Session(ctx, r.Session)
	keys, err := c.Host.Store.Keys(ctx, r.Session)
	return api.SessionReply{Session: r.Session, Keys: keys, Cleared: times.Cleared, Prompted: times.Prompted}, errors.Join(err, timesErr)
}

// KeySource reads a session's keys from the application that a task's config names for it, or else from the store.
func KeySource(kept rouse.Store, configOf func(task.ID) config.Config) rouse.Source {
	return rouse.SourceFunc(func(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
		source, ok := configOf(q.Task.ID).SourceOf(q.Task.Session)
		if !ok {
			return engine.StoreSource(kept, envelope.Key).Read(ctx, q)
		}
		return adapters.HTTPKeys(source.URL, source.Headers).Read(ctx, q)
	})
}
