package ci

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// maxExplained is how many failed checks get their cause. A notice has no room for more.
	maxExplained = 50
	// logsAtOnce is well under GitHub's limit on calls at the same time.
	logsAtOnce = 6
)

// failure is a failed check with what its log says. All of it is masked.
type failure struct {
	name, url, step string
	cause.Found
}

type jobStep struct {
	progress
	Name        string
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

// masker is needed before any cut, since the worker could not recognise half of a secret.
func (w *wait) masker() *secret.Masker { return secret.NewMasker(secret.InEnv(w.clone.Env)) }

// explain finds each cause in the job's own log, since one search of several logs would lose most of them.
func (w *wait) explain(ctx context.Context, failed checks) []failure {
	// A failure is told without its cause rather than held back for long.
	ctx, cancel := context.WithTimeout(ctx, outage*w.interval+callLimit)
	defer cancel()
	failures := make([]failure, min(len(failed), maxExplained))
	slots := make(chan struct{}, logsAtOnce)
	var group sync.WaitGroup
	for i, c := range failed[:len(failures)] {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			f, err := w.readJob(ctx, c.job)
			switch {
			case err != nil:
				f.Line = fmt.Sprintf("%s (its log could not be read: %v)", cmp.Or(f.step, c.said), err)
			case f.Line == "":
				f.Line = cmp.Or(f.step, c.said)
			}
			m := w.masker()
			f.name, f.url, f.step, f.Line = m.Clean(c.name), m.Clean(c.url), m.Clean(f.step), m.Clean(f.Line)
			failures[i] = f
		})
	}
	group.Wait()
	return failures
}

func (w *wait) readJob(ctx context.Context, path string) (f failure, err error) {
	var job struct{ Steps []jobStep }
	if path == "" {
		return f, nil
	}
	// A check that an action has added is no job, and has no log.
	if _, err := w.find(ctx, path, &job); err != nil || job.Steps == nil {
		return f, err
	}
	var step jobStep
	if i := slices.IndexFunc(job.Steps, func(s jobStep) bool { return s.state() == failed }); i >= 0 {
		step = job.Steps[i]
		f.step = fmt.Sprintf("step %q failed", step.Name)
	}
	read := func(_ int, _ http.Header, body io.Reader) (err error) {
		f.Found, err = findCause(body, step, w.masker())
		return err
	}
	// A log may be missing for a moment after its job has ended.
	for waited := 0; ; waited++ {
		err = w.call(ctx, brief, read, append([]string{path + "/logs"}, w.logOptions()...)...)
		if statusOf(err) != http.StatusNotFound || waited == quiet || !sleep(ctx, w.interval) {
			return f, err
		}
	}
}

// findCause searches only the output of the failed step.
func findCause(log io.Reader, step jobStep, m *secret.Masker) (cause.Found, error) {
	file, err := os.CreateTemp("", "rouse-ci")
	if err != nil {
		return cause.Found{}, err
	}
	defer file.Close()
	// The file then goes away even if the job is killed.
	_ = os.Remove(file.Name())
	sections, err := copyLog(file, log)
	if err != nil {
		return cause.Found{}, err
	}
	s := nearest(sections, step)
	return cause.Find(io.NewSectionReader(file, s.from, s.to-s.from), s.to-s.from, m, terminal.MaxBytes)
}

// section is what one step printed.
type section struct {
	from, to int64
	// failed is the time of its last error, if it has one.
	began, failed time.Time
}

// nearest picks, of the sections with an error, the one whose times fit the step best. Steps
// before and after it may have errors too, and the API gives a step's times in whole seconds.
func nearest(sections []section, step jobStep) section {
	withError := slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return s.failed.IsZero() })
	switch {
	case len(withError) == 0:
		return section{to: sections[len(sections)-1].to}
	case step.StartedAt.IsZero():
		return withError[0]
	}
	distance := func(s section) float64 {
		return s.began.Sub(step.StartedAt).Abs().Seconds() + s.failed.Sub(step.CompletedAt).Abs().Seconds()
	}
	return slices.MinFunc(withError, func(a, b section) int { return cmp.Compare(distance(a), distance(b)) })
}

// copyLog copies a job's log without its time stamps, and without each step's
// opening block, whose echo of the script could pass for its output.
func copyLog(to io.Writer, log io.Reader) ([]section, error) {
	in, out := bufio.NewReaderSize(log, 64<<10), bufio.NewWriterSize(to, 64<<10)
	sections, opening := []section{{}}, false
	for {
		// A line that is too long comes in pieces, of which only the first has a stamp.
		line, err := in.ReadSlice('\n')
		stamp, text := cutStamp(bytes.TrimPrefix(line, []byte("\ufeff")))
		is := func(marker string) bool { return stamp != nil && bytes.HasPrefix(text, []byte(marker)) }
		last := &sections[len(sections)-1]
		switch {
		case is("##[group]Run "), is("Post job cleanup."):
			sections, opening = append(sections, section{from: last.to, to: last.to, began: timeOf(stamp)}), is("##[group]")
		case is("##[endgroup]"):
			opening = false
		case is("##[error]"):
			last.failed, opening = timeOf(stamp), false
			fallthrough
		case !opening:
			n, _ := out.Write(text)
			last.to += int64(n)
		}
		if errors.Is(err, io.EOF) {
			return sections, out.Flush()
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

const wholeSeconds = "2006-01-02T15:04:05"

// cutStamp takes off a time such as "2024-02-18T03:59:41.2336042Z", and returns it without its fraction.
func cutStamp(line []byte) (stamp, text []byte) {
	first, text, _ := bytes.Cut(line, []byte(" "))
	if len(first) <= len(wholeSeconds) || first[10] != 'T' || first[13] != ':' || first[len(first)-1] != 'Z' {
		return nil, line
	}
	return first[:len(wholeSeconds)], text
}

func timeOf(stamp []byte) time.Time {
	at, _ := time.Parse(wholeSeconds, string(stamp))
	return at
}
