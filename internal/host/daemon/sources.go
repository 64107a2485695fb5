package daemon

import (
	"context"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/host/service"
)

// sources adds to the machine's and the ledger's facets what the config and the sessions' hooks have to say.
func (d *Daemon) sources() map[envelope.Kind]rouse.Source {
	sources := d.machine.Sources()
	sources[envelope.Key] = service.KeySource(d.ledger, d.configOf)
	sources[envelope.Conversation] = rouse.SourceFunc(d.readSession)
	sources[envelope.Prompt] = rouse.SourceFunc(d.readSession)
	return sources
}

func (d *Daemon) readSession(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
	if err := d.collectTimes(ctx, q.Task.Session); err != nil {
		return envelope.Reading{}, err
	}
	if q.Facet.Kind == envelope.Conversation && q.Moment != rouse.AtDispatch {
		// With no hooks installed, only the agent itself can tell of a /clear.
		_, state := d.sessions.Current(q.Task.Session)
		if state.Agent.Agent == agents.Claude && state.Agent.Status(ctx, d.setting(q.Task.ID).env) == agents.Replaced {
			return envelope.Reading{Digest: "replaced"}, nil
		}
	}
	return engine.StoreSource(d.ledger, q.Facet.Kind).Read(ctx, q)
}
