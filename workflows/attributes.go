package workflows

import (
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// maxKeywordRunes is what Temporal's SQL stores keep of a keyword. They never list a workflow that has a longer one.
const maxKeywordRunes = 255

// tsvectorSafe swaps for look-alikes the characters that are syntax to PostgreSQL. Temporal casts a
// text attribute to a tsvector there, and never lists a workflow whose attribute fails that cast.
var tsvectorSafe = strings.NewReplacer(":", "∶", "'", "’", `\`, "∖", "\x00", "")

// Attributes returns the updates that make a workflow's search attributes those of its task.
func Attributes(t task.Task, current temporal.SearchAttributes) (updates []temporal.SearchAttributeUpdate) {
	keyword := func(name task.Attribute, value string) {
		key, value := temporal.NewSearchAttributeKeyKeyword(string(name)), fmt.Sprintf("%.*s", maxKeywordRunes, value)
		if now, _ := current.GetKeyword(key); value != "" && value != now {
			updates = append(updates, key.ValueSet(value))
		}
	}
	keyword(task.AttributeTask, string(t.ID))
	keyword(task.AttributeOwner, string(t.Owner))
	keyword(task.AttributeSession, string(t.Session))
	if title := temporal.NewSearchAttributeKeyString(string(task.AttributeTitle)); t.Title != "" && !current.ContainsKey(title) {
		updates = append(updates, title.ValueSet(fmt.Sprintf("%.*s", maxKeywordRunes, tsvectorSafe.Replace(t.Title))))
	}
	if t.Verdict == nil {
		return updates
	}
	keyword(task.AttributeOutcome, string(t.Outcome.Kind))
	keyword(task.AttributeVerdict, string(t.Verdict.Class))
	waiting := temporal.NewSearchAttributeKeyBool(string(task.AttributeWaiting))
	if now, set := current.GetBool(waiting); !set || now != t.AwaitsDecision() {
		updates = append(updates, waiting.ValueSet(t.AwaitsDecision()))
	}
	return updates
}

// index brings the search attributes up to date. It lets a notice have its first try before that.
func (r *run) index(ctx workflow.Context) {
	untried := slices.ContainsFunc(r.task.Notices, func(notice task.Issued) bool {
		return slices.ContainsFunc(notice.Sends, func(send task.Send) bool { return send.State == task.SendPending && send.Error == "" })
	})
	if !r.indexed || untried {
		return
	}
	if updates := Attributes(r.task, workflow.GetTypedSearchAttributes(ctx)); updates != nil {
		// It fails only for a value that cannot be encoded.
		_ = workflow.UpsertTypedSearchAttributes(ctx, updates...)
	}
}
