package service

import (
	"context"
	"encoding/json"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	previewBytes = 2 << 10
	keptPreviews = 4096
)

// resultKey names one task's result. An ID alone would not, since it is free again once its task has gone.
type resultKey struct {
	owner     task.Owner
	id        task.ID
	createdAt int64
}

// previews spares reading every result, of up to 16 MiB, at each event of an open inbox. A result never changes.
var previews, _ = lru.New[resultKey, string](keptPreviews) // It fails only for a size below 1.

// previewOf returns the start of a task's result, or nothing if that cannot be read now.
func (c *Calls) previewOf(ctx context.Context, t task.Task) string {
	key := resultKey{t.Owner, t.ID, t.CreatedAt.UnixNano()}
	if preview, kept := previews.Get(key); kept {
		return preview
	}
	result, err := engine.ExactResult(ctx, engine.New(c.Host), t)
	if err != nil {
		return ""
	}
	// A result that is a JSON string is shown without its quotes, and any other as it is.
	_ = json.Unmarshal([]byte(result), &result)
	// Without the copy, the start would keep the whole result in memory.
	preview := strings.Clone(terminal.Start(strings.ToValidUTF8(result, "\uFFFD"), previewBytes))
	previews.Add(key, preview)
	return preview
}
