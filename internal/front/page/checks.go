package page

import (
	"net/http"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

type checks struct {
	Checkouts []checkout
	// At is when the verdicts were checked. It is zero for a hidden tab, which is shown none.
	At time.Time
	// Limit is set if older checks were left out.
	Limit int
}

type checkout struct {
	task.Checkout
	Rows []checkRow
}

type checkRow struct {
	card
	State  task.Freshness
	Reason string
}

// checks marks nothing as read, and has nothing to accept.
func (s site) checks(r *http.Request) (page checks, err error) {
	if r.Header.Get(unseenHeader) != "" {
		return page, nil
	}
	page.At = time.Now()
	tasks, err := api.Checks.Call(r.Context(), s.Worker, api.ChecksRequest{})
	if len(tasks) == api.MaxChecks {
		page.Limit = api.MaxChecks
	}
	for i, t := range tasks {
		if i == 0 || *t.Checkout != *tasks[i-1].Checkout {
			page.Checkouts = append(page.Checkouts, checkout{Checkout: *t.Checkout})
		}
		group, row := &page.Checkouts[len(page.Checkouts)-1], checkRow{card: card{Task: t}}
		row.State, row.Reason = t.Freshness()
		group.Rows = append(group.Rows, row)
	}
	return page, err
}

// ResultClass gives no colour to a stale result, and no green to one that is not known to be current.
func (r checkRow) ResultClass() string {
	switch {
	case r.Failed() && r.State != task.Stale:
		return "failed"
	case r.Outcome.Kind == task.Succeeded && r.State == task.Current:
		return "fits"
	}
	return "dismissed"
}
