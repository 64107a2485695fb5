package adapters

import (
	"context"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/request"
)

// HTTPKeys returns the source for envelope.Key that asks an application. It gets
// the address, with the session in place of {session}, and expects a JSON object
// of that session's keys. Any failure gives advisory, never discard.
func HTTPKeys(address string, headers map[string]string) rouse.Source {
	return rouse.SourceFunc(func(ctx context.Context, q rouse.Query) (envelope.Reading, error) {
		value, set, err := request.Key(ctx, address, headers, q.Task.Session, q.Facet.Name)
		if !set {
			return envelope.Reading{Digest: envelope.Unset}, err
		}
		return envelope.Of(value), nil
	})
}
