package activities

import (
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
)

// StoreSource returns the source of a kind of facet that lives in a store, or nil for any other kind.
// A host's own source can pass on to it what it does not know.
func StoreSource(s store.Store, kind envelope.Kind) parts.Source { return engine.StoreSource(s, kind) }
