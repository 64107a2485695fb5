package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"go4.org/readerutil"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/logview"
	"github.com/rouse/rouse/task"
)

// logPart costs the same however long the job's output is.
func (d *Daemon) logPart(ctx context.Context, r api.LogPartRequest) (part api.DrawnLog, err error) {
	err = d.withLog(ctx, r.TaskRequest, func(log logview.Log, onlyTail bool) (err error) {
		switch {
		case r.Around != nil:
			part, err = log.Around(min(*r.Around, log.Size))
		case r.Start != nil:
			part, err = log.After(min(*r.Start, log.Size))
		default:
			part, err = log.Before(min(*cmp.Or(r.End, &log.Size), log.Size))
		}
		part.OnlyTail = onlyTail
		return err
	})
	return part, err
}

func (d *Daemon) searchLog(ctx context.Context, r api.SearchLogRequest) (hits []api.LogHit, err error) {
	if len(r.Query) > task.MaxTextBytes || r.Limit < 1 || r.Limit > api.MaxPage {
		return nil, task.Refuse(fmt.Errorf("a search takes up to %d bytes of words, and a limit from 1 to %d", task.MaxTextBytes, api.MaxPage))
	}
	err = d.withLog(ctx, r.TaskRequest, func(log logview.Log, _ bool) (err error) {
		hits, err = log.Search(ctx, logview.WordsOf(r.Query), r.From, r.Limit)
		return err
	})
	return hits, err
}

// withLog joins a job's output and its tail file into one log. For a job on another machine, only its tail is at hand.
func (d *Daemon) withLog(ctx context.Context, r api.TaskRequest, use func(log logview.Log, onlyTail bool) error) error {
	t, err := d.findWithLog(ctx, r)
	if err != nil {
		return err
	}
	masker := d.outputMasker(t.ID)
	var pieces []readerutil.SizeReaderAt
	for _, log := range d.machine.OutputSoFar(t.ID) {
		if file, ok := log.Content.(io.Closer); ok {
			defer file.Close()
		}
		if log.Heading != "" {
			pieces = append(pieces, strings.NewReader("\n["+strings.TrimPrefix(log.Heading, "the end of ")+"]\n"))
		}
		if !log.Searched {
			if masker, err = masker.Learn(io.NewSectionReader(log.Content, 0, log.Size)); err != nil {
				return err
			}
		}
		pieces = append(pieces, io.NewSectionReader(log.Content, 0, log.Size))
	}
	content := readerutil.NewMultiReaderAt(pieces...)
	if content.Size() == 0 && t.Tail != "" {
		return use(logview.Log{Content: strings.NewReader(t.Tail), Size: int64(len(t.Tail))}, true)
	}
	return use(logview.Log{Content: content, Size: content.Size(), Masker: masker}, false)
}

func (d *Daemon) lastLines(ctx context.Context, r api.LastLinesRequest) (api.LogPlace, error) {
	if r.Lines < 0 {
		return api.LogPlace{}, task.Refuse(fmt.Errorf("%d is no count of lines: give 0 or more", r.Lines))
	}
	t, err := d.findWithLog(ctx, r.TaskRequest)
	if err != nil {
		return api.LogPlace{}, err
	}
	place := api.LogPlace{ID: t.ID}
	if !t.RunsOnFleet() {
		place.From, err = d.Home.Task(t.ID).StartOfLastLines(r.Lines)
		return place, err
	}
	log, err := d.tasks.OpenLog(ctx, t.ID, false)
	if err == nil {
		place.From, err = startOfLastLines(log, r.Lines)
	}
	return place, err
}
