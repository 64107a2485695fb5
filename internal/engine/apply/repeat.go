package apply

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// isRepeatable is false after a cancel, since a repeat may be the try that writes.
func isRepeatable(t task.Task) bool { return t.Delivery.SafeToRepeat && t.Interrupted == "" }

// checked is what the gate found for the first try at an apply. A repeat gets the same. To ask
// the gate again would not do, since it would take the first try's own write for a change.
type checked struct {
	Verdict  envelope.Verdict   `json:"verdict"`
	Readings []envelope.Reading `json:"readings"`
	Values   []string           `json:"values"`
}

// checkedName is what that is kept under, among the task's values.
var checkedName = store.FacetState{Kind: "checked"}

// withClaim applies under the store's claim.
func (a *applyAttempt) withClaim(ctx context.Context) error {
	if !isRepeatable(a.task) {
		return Once(ctx, a.host.Store, a.task, a.gate, a.callApplier)
	}
	var notKept error
	answer := once(ctx, a.host.Store, a.task, func(ctx context.Context) parts.Judgement {
		judgement := a.gate(ctx)
		if judgement.Proceed {
			notKept = a.keepChecked(ctx, judgement)
			judgement.Proceed = notKept == nil
		}
		return judgement
	}, a.callApplier, a.repeat)
	return cmp.Or(notKept, answer)
}

func (a *applyAttempt) keepChecked(ctx context.Context, judgement parts.Judgement) error {
	found := checked{Verdict: *judgement.Task.Verdict, Readings: judgement.Readings}
	for _, reading := range judgement.Readings {
		found.Values = append(found.Values, reading.Value)
	}
	encoded, err := json.Marshal(found)
	if err != nil {
		return err
	}
	return a.host.Store.PutValue(ctx, a.task, checkedName, string(encoded))
}

func (a *applyAttempt) repeat(ctx context.Context) error {
	encoded, err := a.host.Store.Value(ctx, a.task, checkedName)
	if encoded == nil {
		return cmp.Or(err, parts.ErrCutShort)
	}
	var found checked
	if err := json.Unmarshal([]byte(*encoded), &found); err != nil {
		return err
	}
	for i, value := range found.Values {
		found.Readings[i].Value = value
	}
	if !a.commit() {
		return context.Cause(ctx)
	}
	judgement := parts.Judgement{Proceed: true, Task: a.task, Delta: found.Verdict.Changes, Readings: found.Readings}
	judgement.Task.Verdict, a.verdict, a.proceeded = &found.Verdict, found.Verdict, true
	return a.callApplier(ctx, a.task, func(context.Context) parts.Judgement { return judgement })
}
