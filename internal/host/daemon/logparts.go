package daemon

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const logPartBytes = 64 << 10

// logPart costs the same however long the log is.
func (d *Daemon) logPart(ctx context.Context, r api.LogPartRequest) (part api.DrawnLog, err error) {
	t, err := d.findWithLog(ctx, r.TaskRequest)
	if err != nil {
		return part, err
	}
	logs := d.machine.OutputSoFar(t.ID)
	for _, log := range logs {
		if file, ok := log.Content.(io.Closer); ok {
			defer file.Close()
		}
	}
	if len(logs) == 0 || logs[0].Size == 0 || !logs[0].Searched {
		// Its output is on another machine or in a file of its own, so only the tail is at hand.
		var end bytes.Buffer
		err = d.tailSoFar(t)(&end)
		return api.DrawnLog{Text: string(bytes.TrimRight(end.Bytes(), "\n"))}, err
	}
	part.Size, part.End = logs[0].Size, logs[0].Size
	if r.End > 0 {
		part.End = min(r.End, part.Size)
	}
	part.Text, part.Start, err = terminal.Ending(logs[0].Content, part.End, d.outputMasker(t.ID), logPartBytes)
	if err == nil && part.Start > 0 {
		// The line that the start cuts is not in the text. It goes whole into the part before.
		rest := make([]byte, max(0, min(logPartBytes, part.End-part.Start-1)))
		n, _ := logs[0].Content.ReadAt(rest, part.Start)
		part.Start += int64(bytes.IndexByte(rest[:n], '\n') + 1)
	}
	return part, err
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
