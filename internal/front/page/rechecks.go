package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

const (
	// checkEvery is how old a card's verdict may get on a page that refreshes itself. A check runs the task's probes.
	checkEvery = 30 * time.Second
	// checkPatience is how long a page waits for checks. A later refresh shows those that took longer.
	checkPatience = 500 * time.Millisecond
	checkTimeout  = time.Minute
	checksAtOnce  = 4
	// forgetAfter drops what is known of a task that no page shows any more.
	forgetAfter = 10 * time.Minute
)

// oneFileCodes are the changes whose subject is one file.
var oneFileCodes = []envelope.ReasonCode{envelope.FileChanged, envelope.FileAdded, envelope.FileDeleted, envelope.FileTooLarge, envelope.IgnoredFileWritten}

// rechecks keeps the verdicts on the cards fresh, for all tabs together.
type rechecks struct {
	worker api.Doer
	slots  chan struct{}

	mu    sync.Mutex
	known map[task.ID]*recheck
}

// recheck is what has been found out about a task since its verdict was recorded.
type recheck struct {
	// of names the record. A later verdict or decision voids the check.
	of          string
	began, used time.Time
	// running is closed when the check that is under way ends.
	running chan struct{}
	found   *task.Task
	// previewOf names the changes that preview goes with.
	previewOf string
	preview   api.Previewed
}

func newRechecks(worker api.Doer) *rechecks {
	return &rechecks{worker: worker, slots: make(chan struct{}, checksAtOnce), known: map[task.ID]*recheck{}}
}

// freshen gives each card its latest verdict. Loading a page checks them all, and a hidden tab none.
func (c *rechecks) freshen(r *http.Request, cards []card) {
	maxAge := time.Duration(0)
	if r.Header.Get(refreshHeader) != "" {
		maxAge = checkEvery
	}
	patience, cancel := context.WithTimeout(r.Context(), checkPatience)
	defer cancel()
	var started []chan struct{}
	c.mu.Lock()
	for id, known := range c.known {
		if time.Since(known.used) > forgetAfter {
			delete(c.known, id)
		}
	}
	for _, card := range cards {
		if !card.Settled() || card.ApplyIsOver() || r.Header.Get(unseenHeader) != "" {
			continue
		}
		if known := c.about(card.Task); known.running == nil && time.Since(known.began) > maxAge {
			known.running = make(chan struct{})
			started = append(started, known.running)
			go c.run(card.ID, known)
		}
	}
	c.mu.Unlock()
	for _, running := range started {
		select {
		case <-running:
		case <-patience.Done():
		}
	}
	for i := range cards {
		if cards[i].Settled() {
			c.fill(r.Context(), &cards[i])
		}
	}
}

// about needs the lock.
func (c *rechecks) about(t task.Task) *recheck {
	of := fmt.Sprint(t.CreatedAt.UnixNano(), t.VerdictTime().UnixNano(), t.Apply)
	if known := c.known[t.ID]; known == nil || known.of != of {
		c.known[t.ID] = &recheck{of: of, began: t.VerdictTime()}
	}
	c.known[t.ID].used = time.Now()
	return c.known[t.ID]
}

// run outlives the request that started it, so that a slow probe is not begun anew by every refresh.
func (c *rechecks) run(id task.ID, known *recheck) {
	c.slots <- struct{}{}
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	t, err := api.Get.Call(ctx, c.worker, api.GetRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Peek: true})
	<-c.slots
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && t.Settled() {
		known.found = &t
	}
	close(known.running)
	known.running, known.began = nil, time.Now()
}

// fill adds the checked verdict, and the preview that goes with it.
func (c *rechecks) fill(ctx context.Context, card *card) {
	c.mu.Lock()
	known := c.about(card.Task)
	if known.found != nil {
		card.Verdict, card.Apply = known.found.Verdict, known.found.Apply
		card.Result, card.ResultFile = known.found.Result, known.found.ResultFile
	}
	changes := string(card.Verdict.ID())
	stale := known.previewOf != changes
	card.Preview = known.preview
	c.mu.Unlock()
	if !stale || !card.AwaitsDecision() && (!card.Alone || !card.ResultInexact) {
		return
	}
	request := api.PreviewRequest{TaskRequest: api.TaskRequest{ID: string(card.ID)}}
	for _, change := range card.Verdict.Changes {
		if card.AwaitsDecision() && change.Class != envelope.Applicable && slices.Contains(oneFileCodes, change.Code) {
			request.Files = append(request.Files, change.Subject)
		}
	}
	var err error
	if card.Preview, err = api.Preview.Call(ctx, c.worker, request); err != nil {
		card.Preview.Result = "(the result cannot be read: " + err.Error() + ")"
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	known.previewOf, known.preview = changes, card.Preview
}
