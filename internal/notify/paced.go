package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/rouse/rouse/task"
)

const (
	// atOnce notices go out with no delay. One more may each interval.
	atOnce   = 5
	interval = 10 * time.Second
	// partGap keeps the parts of a long digest within the chat services' one message a second.
	partGap = 1100 * time.Millisecond
)

// Paced is a Channel to a Screen, which turns a burst into a digest. All
// notices for one screen must go through the same Paced.
type Paced struct {
	screen  Screen
	timeout time.Duration
	limiter *rate.Limiter

	mu       sync.Mutex
	queue    []*queued
	draining bool
	// refusal is the service's last request for a pause, which holds until resume.
	refusal error
	resume  time.Time
}

type queued struct {
	notice task.Notice
	result chan error
}

// NewPaced returns a channel that gives each message this long to be delivered.
func NewPaced(screen Screen, timeout time.Duration) *Paced {
	return &Paced{screen: screen, timeout: timeout, limiter: rate.NewLimiter(rate.Every(interval), atOnce)}
}

// Check implements Channel.
func (p *Paced) Check() error { return p.screen.Check() }

// Send implements Channel. It returns once a message that names the notice has
// gone, or failed. ctx ends only the wait for a digest, not a message on its way.
func (p *Paced) Send(ctx context.Context, notice task.Notice) error {
	if err := p.paused(); err != nil {
		return err
	}
	entry := &queued{notice: notice, result: make(chan error, 1)}
	if !p.holdBack(entry) {
		return p.show(compose(notice, p.screen.Fits))
	}
	defer context.AfterFunc(ctx, func() { p.withdraw(entry, ctx.Err()) })()
	return <-entry.result
}

func (p *Paced) holdBack(entry *queued) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 && p.limiter.Allow() {
		return false
	}
	p.queue = append(p.queue, entry)
	if !p.draining {
		p.draining = true
		go p.drain()
	}
	return true
}

func (p *Paced) withdraw(entry *queued, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.queue, entry); i >= 0 {
		p.queue = slices.Delete(p.queue, i, i+1)
		entry.result <- cause
	}
}

func (p *Paced) drain() {
	for more := true; more; {
		time.Sleep(p.limiter.Reserve().Delay())
		p.mu.Lock()
		batch := p.queue
		p.queue = nil
		p.mu.Unlock()

		p.showAll(batch)

		p.mu.Lock()
		more = len(p.queue) > 0
		p.draining = more
		p.mu.Unlock()
	}
}

func (p *Paced) showAll(batch []*queued) {
	slices.SortStableFunc(batch, func(a, b *queued) int { return byNeed(a.notice, b.notice) })
	var notices []task.Notice
	for _, entry := range batch {
		notices = append(notices, entry.notice)
	}
	for len(batch) > 0 {
		message, named := digest(notices, p.screen.Fits)
		err := p.show(message)
		if err != nil && !task.IsPermanent(err) {
			// The service is in trouble, so the other parts wait for the retry too.
			named = len(batch)
		}
		for _, entry := range batch[:named] {
			entry.result <- err
		}
		if batch, notices = batch[named:], notices[named:]; len(batch) > 0 {
			time.Sleep(partGap)
		}
	}
}

func (p *Paced) show(m Message) error {
	if err := p.paused(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.timeout)
	defer cancel()
	err := p.screen.Show(ctx, m)
	if retry, ok := errors.AsType[*task.RetryError](err); ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refusal, p.resume = retry.Err, time.Now().Add(retry.After)
	}
	return err
}

// paused makes a Retry-After hold for every notice, not only the one that drew it.
func (p *Paced) paused() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if left := time.Until(p.resume); left > 0 {
		return task.RetryAfter(p.refusal, left)
	}
	return nil
}
