package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

const inboxPage = 50

func (c *Calls) inbox(ctx context.Context, r api.OwnerRequest) (api.Inbox, error) {
	inbox := api.Inbox{Items: []api.InboxItem{}}
	if err := task.ValidateName("owner", string(r.Owner)); err != nil {
		return inbox, task.Refuse(err)
	}
	// A task moves from the first list to the later ones, so in this order none slips between two.
	latest := map[task.ID]task.Task{}
	for _, filter := range []task.Filter{{Open: true}, {Unread: true}, {Waiting: true}} {
		filter.Owner, filter.Limit = r.Owner, inboxPage
		tasks, err := c.Tasks.List(ctx, filter)
		if err != nil {
			return inbox, err
		}
		for _, t := range tasks {
			if !t.Settled() || t.Unread || t.AwaitsDecision() {
				latest[t.ID] = t
			}
		}
	}
	for _, t := range latest {
		inbox.Items = append(inbox.Items, c.itemOf(ctx, t))
	}
	heldFirst := map[api.ItemStatus]int{api.ItemHeld: -1}
	slices.SortFunc(inbox.Items, func(a, b api.InboxItem) int {
		return cmp.Or(heldFirst[a.Status]-heldFirst[b.Status], b.CreatedAt.Compare(a.CreatedAt))
	})
	var err error
	inbox.Badge, err = c.Tasks.Count(ctx, task.Filter{Owner: r.Owner, Waiting: true})
	return inbox, err
}

func (c *Calls) itemOf(ctx context.Context, t task.Task) api.InboxItem {
	item := api.InboxItem{ID: t.ID, Title: t.Title, CreatedAt: t.CreatedAt}
	if item.Status, item.Headline = statusOf(t); t.Call != nil {
		item.Job = t.Call.Name()
	}
	if !t.Settled() {
		if t.Progress != nil && t.Outcome == nil {
			item.Progress = t.Progress.Value
		}
		return item
	}
	if item.Status == api.ItemHeld || item.Status == api.ItemReady || item.Status == api.ItemOvertaken {
		item.Reasons = reasonsOf(*t.Verdict)
	}
	if item.Status == api.ItemHeld {
		item.Seen = t.Verdict.ID()
	}
	if t.Outcome.Kind == task.Succeeded {
		item.Preview = c.previewOf(ctx, t)
	}
	return item
}

func statusOf(t task.Task) (api.ItemStatus, string) {
	switch standing := t.Standing(); {
	case t.State == task.Queued:
		return api.ItemQueued, "Waiting to start"
	case !t.Settled():
		return api.ItemRunning, "Working on it"
	case t.AwaitsDecision() && t.ApplyRan():
		return api.ItemHeld, "Your earlier ask is ready, but applying it failed"
	case t.AwaitsDecision():
		return api.ItemHeld, "Your earlier ask is ready"
	case standing == task.Applied:
		return api.ItemApplied, "Done"
	case standing == task.Unapplied:
		return api.ItemFailed, "It may not have been applied"
	case standing == task.Overtaken:
		return api.ItemOvertaken, "Overtaken, and not used"
	case standing == task.Dismissed || t.Interrupted != "":
		return api.ItemCancelled, "Cancelled"
	case t.Outcome.Kind != task.Succeeded:
		return api.ItemFailed, "It did not work out"
	case standing == task.Doubtful:
		return api.ItemReady, "Ready, but it may no longer fit"
	}
	return api.ItemReady, "Ready"
}

var ownersWords = map[envelope.ReasonCode]string{
	envelope.Replaced:      "you asked again",
	envelope.TargetWritten: "another result has been applied there",
}

// reasonsOf words the changes for someone who knows nothing of tasks or sessions.
func reasonsOf(verdict envelope.Verdict) (reasons []string) {
	for _, change := range verdict.Changes {
		reason := cmp.Or(ownersWords[change.Code], strings.Replace(change.Reason, "session key ", "", 1))
		if change.Class != envelope.Applicable && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
