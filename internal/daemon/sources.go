package daemon

import (
	"context"
	"path"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/request"
	"github.com/rouse/rouse/task"
)

// sources adds the facets that live in sessions and in the ledger to the machine's.
func (d *Daemon) sources() map[envelope.Kind]rouse.Source {
	sources := d.machine.Sources()
	sources[envelope.Key] = d.keepingValues(rouse.SourceFunc(d.readKey))
	sources[envelope.Probe] = d.keepingValues(sources[envelope.Probe])
	sources[envelope.Latest] = rouse.SourceFunc(d.readLatest)
	sources[envelope.Conversation] = rouse.SourceFunc(d.readConversation)
	sources[envelope.Prompt] = rouse.SourceFunc(d.readPrompt)
	return sources
}

func (d *Daemon) readKey(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	var value string
	var set bool
	var err error
	if source, ok := sourceOf(d.setting(q.Task.ID).config, q.Task.Session); ok {
		value, set, err = request.Key(ctx, source.URL, source.Headers, q.Task.Session, q.Facet.Name)
	} else {
		value, set, err = d.ledger.Key(q.Task.Session, q.Facet.Name)
	}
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

func (d *Daemon) readLatest(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	successor, err := d.ledger.Successor(q.Task)
	if successor == "" {
		return envelope.Of(string(q.Task.ID)), err
	}
	return envelope.Of(string(successor)), err
}

func (d *Daemon) readConversation(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	state, err := d.sessions.Get(q.Task.Session)
	// With no hooks installed, only the agent itself can tell of a /clear.
	if q.Moment != rouse.AtDispatch && state.Agent.Agent == agents.Claude && state.Agent.Status(ctx, d.setting(q.Task.ID).env) == agents.Replaced {
		return envelope.Reading{Digest: "replaced"}, err
	}
	return moment(state.Cleared), err
}

func (d *Daemon) readPrompt(_ context.Context, q rouse.Query) (envelope.Reading, error) {
	state, err := d.sessions.Get(q.Task.Session)
	return moment(state.Prompted), err
}

func moment(at time.Time) envelope.Reading {
	if at.IsZero() {
		return envelope.Reading{Digest: "never"}
	}
	return envelope.Reading{Digest: envelope.Digest(at.UTC().Format(time.RFC3339Nano))}
}
