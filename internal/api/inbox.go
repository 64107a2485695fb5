package api

import (
	"encoding/json"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// OwnersInbox answers with nothing but what the owner may be shown, so an app can pass it on to a browser as it is.
var OwnersInbox = Endpoint[OwnerRequest, Inbox]{"/v1/inbox", "Return an owner's running jobs and unread or held results, as that owner may be shown them"}

// Inbox is one owner's.
type Inbox struct {
	// Badge counts the results that wait for a decision.
	Badge int `json:"badge"`
	// Items has the held results first. It has the newest 50 each of the held, the other unread, and the unfinished.
	Items []InboxItem `json:"items"`
}

// ItemStatus says where an item stands, and so how to show it.
type ItemStatus string

// The statuses.
const (
	ItemQueued    ItemStatus = "queued"
	ItemRunning   ItemStatus = "running" // or it is being applied
	ItemApplied   ItemStatus = "applied"
	ItemReady     ItemStatus = "ready" // it has no apply; any reasons say why it may no longer fit
	ItemHeld      ItemStatus = "held"
	ItemOvertaken ItemStatus = "overtaken"
	ItemCancelled ItemStatus = "cancelled" // or dismissed
	ItemFailed    ItemStatus = "failed"
)

// InboxItem is a task with no output and no error, which may name things that are not the owner's business.
type InboxItem struct {
	ID     task.ID    `json:"id"`
	Job    string     `json:"job,omitempty"`
	Title  string     `json:"title"`
	Status ItemStatus `json:"status"`
	// Headline says the status in words for the owner.
	Headline string `json:"headline"`
	// Reasons say what has changed.
	Reasons []string `json:"reasons,omitempty"`
	// Seen stands for exactly those changes. To accept a held result, pass it as the one entry of changes.
	Seen envelope.ChangeID `json:"seen,omitempty"`
	// Progress is the job's own, while it runs.
	Progress json.RawMessage `json:"progress,omitempty"`
	// Preview is the start of the result, as text.
	Preview   string    `json:"preview,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}
