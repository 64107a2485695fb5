package notify

import (
	"context"
	"strings"

	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

// desktopTailBytes is about as much output as a pop-up shows.
const desktopTailBytes = 400

// Desktop is the notification centre of the caller's desktop. The text goes
// over a pipe or a socket, never in arguments, which other users can list.
type Desktop struct{ Env program.Env }

// Check implements Channel.
func (Desktop) Check() error { return nil }

// Send implements Channel.
func (d Desktop) Send(ctx context.Context, notice task.Notice) error {
	// A pop-up shows the start of its text, and the answer is at the tail's end.
	notice.Text = strings.Replace(notice.Text, "\n\n"+notice.Task.Tail, "\n\n"+tail.End(notice.Task.Tail, desktopTailBytes), 1)
	title, body := split(notice)
	return d.show(ctx, title, body)
}
