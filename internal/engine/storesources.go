package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
)

// withStoreSources adds to a host's own sources those that its store serves.
func withStoreSources(s store.Store, own map[envelope.Kind]parts.Source) map[envelope.Kind]parts.Source {
	all := map[envelope.Kind]parts.Source{}
	for _, kind := range []envelope.Kind{envelope.Key, envelope.Latest, envelope.Conversation, envelope.Prompt} {
		all[kind] = StoreSource(s, kind)
	}
	maps.Copy(all, own)
	// Only the store learns of an apply, so no other source of targets could see one.
	all[envelope.Target] = StoreSource(s, envelope.Target)
	return all
}

// StoreSource returns the source of a kind of facet that lives in a store, or nil for any other kind.
func StoreSource(s store.Store, kind envelope.Kind) parts.Source {
	facets := storedFacets{s}
	switch kind {
	case envelope.Key:
		return parts.SourceFunc(facets.key)
	case envelope.Latest:
		return parts.SourceFunc(facets.latest)
	case envelope.Conversation, envelope.Prompt:
		return parts.SourceFunc(facets.session)
	case envelope.Target:
		return parts.SourceFunc(facets.target)
	default:
		return nil
	}
}

type storedFacets struct{ store store.Store }

func (f storedFacets) key(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	keys, err := ReadShared(ctx, string(q.Task.Session), q.Facet.Name, func() (map[string]string, error) {
		return f.store.Keys(ctx, q.Task.Session, q.Facet.Name)
	})
	if value, set := keys[q.Facet.Name]; set {
		return envelope.Of(value), err
	}
	return envelope.Reading{Digest: envelope.Unset}, err
}

func (f storedFacets) latest(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	successor, err := f.store.Successor(ctx, q.Task)
	return envelope.Of(string(cmp.Or(successor, q.Task.ID))), err
}

func (f storedFacets) session(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	session, err := ReadShared(ctx, string(q.Task.Session), "", func() (store.Session, error) { return f.store.Session(ctx, q.Task.Session) })
	last := session.Cleared
	if q.Facet.Kind == envelope.Prompt {
		last = session.Prompted
	}
	if last.IsZero() {
		return envelope.Reading{Digest: "never"}, err
	}
	return envelope.Reading{Digest: envelope.Digest(last.UTC().Format(time.RFC3339Nano))}, err
}

// target takes the last write that has ended as the baseline. A task that is
// dispatched in the middle of another's apply therefore sees that apply as a change.
func (f storedFacets) target(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	target, err := ReadShared(ctx, "", q.Facet.Name, func() (store.Target, error) { return f.store.Target(ctx, q.Facet.Name) })
	written := envelope.Reading{Digest: envelope.Digest(fmt.Sprint("written at ", target.WrittenAt))}
	switch {
	case err != nil || q.Moment == parts.AtDispatch:
		return written, err
	case target.Writing != "" && target.Writing != q.Task.ID:
		return envelope.Reading{Digest: "being written", Label: string(target.Writing)}, nil
	case target.Writer == q.Task.ID && FailuresOf(q.Task) > 0:
		// The task's own failed try is no change, and must not hide a write that came before it.
		for _, change := range q.Task.Verdict.Changes {
			if change.Code == envelope.TargetWritten && change.Name == q.Facet.Name {
				written.Label = change.Subject
				return written, nil
			}
		}
		return q.Facet.Baseline, nil
	case target.Writer == "":
		// A target expires only once every task that may still apply has its last write as its baseline.
		return q.Facet.Baseline, nil
	}
	written.Label = string(target.Writer)
	return written, nil
}
