package daemon

import (
	"context"
	"path"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/activities"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/request"
	"github.com/rouse/rouse/task"
)

// sources adds to the machine's and the ledger's facets what the config and the sessions' hooks have to say.
func (d *Daemon) sources() map[envelope.Kind]rouse.Source {
	sources := d.machine.Sources()
	sources[envelope.Key] = d.keepingValues(rouse.SourceFunc(d.readKey))
	sources[envelope.Probe] = d.keepingValues(sources[envelope.Probe])
	sources[envelope.Conversation] = rouse.SourceFunc(d.readSession)
	sources[envelope.Prompt] = rouse.SourceFunc(d.readSession)
	return sources
}

func (d *Daemon) readKey(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	source, ok := sourceOf(d.configOf(q.Task.ID), q.Task.Session)
	if !ok {
		return activities.StoreSource(d.ledger, envelope.Key).Read(ctx, q)
	}
	value, set, err := request.Key(ctx, source.URL, source.Headers, q.Task.Session, q.Facet.Name)
	if !set {
		return envelope.Reading{Digest: envelope.Unset}, err
	}
	return envelope.Of(value), err
}

func sourceOf(c config.Config, session task.SessionID) (config.Source, bool) {
	for _, source := range c.Sources {
		if owns, _ := path.Match(source.Sessions, string(session)); owns || source.Sessions == "" {
			return source, true
		}
	}
	return config.Source{}, false
}

func (d *Daemon) readSession(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	if err := d.collectTimes(ctx, q.Task.Session); err != nil {
		return envelope.Reading{}, err
	}
	if q.Facet.Kind == envelope.Conversation && q.Moment != rouse.AtDispatch {
		// With no hooks installed, only the agent itself can tell of a /clear.
		state, _ := d.sessions.Get(q.Task.Session)
		if state.Agent.Agent == agents.Claude && state.Agent.Status(ctx, d.setting(q.Task.ID).env) == agents.Replaced {
			return envelope.Reading{Digest: "replaced"}, nil
		}
	}
	return activities.StoreSource(d.ledger, q.Facet.Kind).Read(ctx, q)
}
