package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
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
		value, set, err = fetchKey(ctx, source, q.Task.Session, q.Facet.Name)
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

// fetchKey asks the application. Only a good answer without the key means that
// the key is unset; anything else is doubt, and must not discard a result.
func fetchKey(ctx context.Context, source config.Source, session task.SessionID, key string) (value string, set bool, err error) {
	header := http.Header{"Accept": {"application/json"}, "Cache-Control": {"no-cache"}}
	for name, value := range source.Headers {
		header.Set(name, value)
	}
	// This escaping is right in a path and in a query alike.
	escaped := strings.ReplaceAll(url.QueryEscape(string(session)), "+", "%20")
	if strings.Trim(escaped, ".") == "" {
		return "", false, task.Refuse(fmt.Errorf("session %q cannot be a part of an address: choose another name", session))
	}
	reply, err := request.Do(ctx, request.Request{Method: http.MethodGet, URL: strings.ReplaceAll(source.URL, "{session}", escaped), Header: header})
	// Accept matches on the words of a failure, so they leave out what differs
	// from call to call: the local port, and the body with its request ID.
	if errors.Is(err, request.ErrUnanswered) {
		return "", false, fmt.Errorf("%w from %s", request.ErrUnanswered, reply.Host)
	}
	if reply.Status != http.StatusOK && err == nil {
		err = fmt.Errorf("%s answered %d %s", reply.Host, reply.Status, http.StatusText(reply.Status))
	}
	if err != nil {
		return "", false, err
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(reply.Body, &keys) != nil || keys == nil {
		return "", false, fmt.Errorf("%s did not answer with a JSON object", reply.Host)
	}
	raw, set := keys[key]
	if !set || string(raw) == "null" {
		return "", false, nil
	}
	if json.Unmarshal(raw, &value) != nil {
		value = string(raw)
	}
	if len(value) > task.MaxValueBytes {
		return "", false, errors.New("its value is over the limit of 1 MiB: serve a version or a hash")
	}
	return value, true, nil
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
