package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/store"
	"github.com/rouse/rouse/task"
)

// link is what a worker knows of the request that started an attempt.
type link struct {
	open  atomic.Bool
	heard atomic.Pointer[time.Time]
}

func newLink() *link {
	l := new(link)
	l.hear()
	return l
}

func (l *link) hear()                  { l.heard.Store(new(time.Now())) }
func (l *link) silence() time.Duration { return time.Since(*l.heard.Load()) }

// call makes the request that starts an attempt, and stores what comes of it.
func (r runner) call(ctx context.Context, t task.Task, asked api.AppJob, link *link) {
	defer link.open.Store(false)
	defer link.hear()
	reply, err := post(ctx, r.address(), "job-"+asked.AttemptID, asked, request.Request{
		Transport: unpooled,
		Stream:    func(body io.Reader) error { return r.readReports(ctx, t, asked.AttemptID, body, link) },
	})
	if reply.Status == http.StatusOK && !task.IsRefused(err) {
		return
	}
	_, _ = r.change(ctx, t, func(job *store.Job) bool {
		// A job that has reported has started, whatever became of its request.
		if job.AttemptID != asked.AttemptID || job.Outcome != nil || job.Detached {
			return false
		}
		r.settle(t, job, reply, err)
		return true
	})
}

// settle changes a job's state for a request that did not bring its end.
func (r runner) settle(t task.Task, job *store.Job, reply request.Reply, err error) {
	refusal, refused := errors.AsType[*task.RefusedError](err)
	switch {
	case refused:
		fail(r.host, t, job, task.Failed, api.JobReport{Error: refusal.Error(), Final: true})
	case errors.Is(err, request.ErrUnanswered):
		job.Progress.LastError = r.host.Scrubber(t.ID).Line(err.Error())
	case err != nil:
		r.putOff(t, job, err, 0)
	case reply.Status == http.StatusAccepted:
		job.Detached, job.AwaySince = true, time.Time{}
	case reply.IsAway() && t.Call.Attempts > 1:
		r.putOff(t, job, reply.Failure(), request.Pause(reply.RetryAfter()))
	case reply.Status == http.StatusBadGateway || reply.Status == http.StatusGatewayTimeout:
		// A proxy has given up on the request, and the job may go on behind it.
		job.Progress.LastError = r.host.Scrubber(t.ID).Line(reply.Failure().Error())
	case reply.OK():
		fail(r.host, t, job, task.Failed, api.JobReport{Error: fmt.Sprintf("the app answered %d: answer 200 with a result, or 202", reply.Status), Final: true})
	default:
		failure := reply.Failure()
		fail(r.host, t, job, task.Failed, api.JobReport{Error: failure.Error(), Final: engine.IsFinal(failure), RetryAfter: reply.RetryAfter()})
	}
}

// putOff takes back an attempt that found the app away. It counts against the task's patience, and not against its attempts.
func (r runner) putOff(t task.Task, job *store.Job, why error, pause time.Duration) {
	job.AwaySince, job.RetryAt = cmp.Or(job.AwaySince, time.Now()), time.Now().Add(pause)
	job.AttemptID, job.Progress.LastError = "", r.host.Scrubber(t.ID).Line(why.Error())
	job.Progress.Attempt--
	if time.Since(job.AwaySince) < t.OutagePatience().Std() && !engine.IsFinal(why) {
		return
	}
	kind := task.NotStarted
	if job.Progress.Attempt > 0 {
		kind = task.Failed
	}
	end(job, kind, fmt.Sprintf("The app did not take it in %s: %s", t.OutagePatience(), job.Progress.LastError))
}

// readReports stores the lines of a job's answer, up to the one that ends the attempt. Lines that come close together share one write.
func (r runner) readReports(ctx context.Context, t task.Task, attemptID string, body io.Reader, link *link) error {
	var mu sync.Mutex
	var unstored api.JobReport
	takeUnstored := func() (report api.JobReport) {
		mu.Lock()
		defer mu.Unlock()
		report, unstored = unstored, api.JobReport{}
		return report
	}
	storeSoon, stopStoring := engine.Paced(ctx, func(ctx context.Context) {
		// A write that is cut short would lose its lines.
		_ = take(context.WithoutCancel(ctx), r.host, t, attemptID, takeUnstored(), false)
	})
	last, err := eachReport(body, link.hear, func(report api.JobReport) {
		mu.Lock()
		defer mu.Unlock()
		if unstored.Output = withLine(unstored.Output, report.Output); report.Progress != nil {
			unstored.Progress = report.Progress
		}
		storeSoon()
	})
	stopStoring()
	rest := takeUnstored()
	if last.Output = withLine(rest.Output, last.Output); last.Progress == nil {
		last.Progress = rest.Progress
	}
	return cmp.Or(err, engine.UntilStored(ctx, func(ctx context.Context) error { return take(ctx, r.host, t, attemptID, last, false) }))
}

// eachReport reads JSON objects until one ends the attempt, which it returns, or until the answer ends. It calls heard for any bytes, so a blank line is a heartbeat.
func eachReport(body io.Reader, heard func(), news func(api.JobReport)) (last api.JobReport, err error) {
	limited := &io.LimitedReader{R: io.TeeReader(body, onWrite(heard))}
	decoder := json.NewDecoder(limited)
	for {
		var raw json.RawMessage
		limited.N = api.MaxRequestBytes
		err := decoder.Decode(&raw)
		_, malformed := errors.AsType[*json.SyntaxError](err)
		switch {
		case limited.N == 0:
			return last, task.Refuse(fmt.Errorf("a line of the app's answer is over %d MiB: store a large result yourself, and report a reference to it", task.MaxExactResultBytes>>20))
		case err != nil && !malformed:
			return last, nil
		}
		var report api.JobReport
		strict := json.NewDecoder(bytes.NewReader(raw))
		strict.DisallowUnknownFields()
		if err = cmp.Or(err, strict.Decode(&report)); err != nil {
			return last, task.Refuse(fmt.Errorf(`the app's answer is not lines such as {"progress": …} and {"result": …}: %w`, err))
		}
		if err := validate(report); err != nil {
			return last, err
		}
		if report.Result != nil || report.Error != "" {
			return report, nil
		}
		if report.Progress != nil || report.Output != "" {
			news(report)
		}
	}
}

// onWrite is a writer that only tells of each write.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
