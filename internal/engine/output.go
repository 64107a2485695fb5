package engine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// Formatter is a runner that knows how its jobs' output is shown. The method is
// unexported so that a public type can have it, by embedding Formats.
type Formatter interface{ formatOf(task.ID) secret.Format }

// Formats adapts a function to Formatter.
type Formats func(task.ID) secret.Format

func (f Formats) formatOf(id task.ID) secret.Format { return f(id) }

// OutputFormat returns how a command's output is shown.
func (h Host) OutputFormat(id task.ID) secret.Format {
	if runner, ok := h.Runner.(Formatter); ok {
		return runner.formatOf(id)
	}
	return OneOffFormat()
}

// OneOffFormat is for output in UTF-8 that is masked only once, so that its key need not be kept.
func OneOffFormat() secret.Format {
	return secret.Format{MaskKey: sync.OnceValue(func() []byte { return []byte(rand.Text()) })}
}

// minRoom is kept for a log, however short it is.
const minRoom = 1 << 10

// ReadLogs shares one tail's room between the logs. A later log is nearer to the job's end, so its cause comes first.
func ReadLogs(logs []parts.Log, outcome task.OutcomeKind, scrub Scrubber, format secret.Format) (all cause.Found) {
	var parts []string
	room := terminal.MaxBytes
	for i, log := range logs {
		// Each later log is sure of an even share, or of as much as it can use.
		kept := 0
		for _, later := range logs[i+1:] {
			kept += int(min(int64(room/(len(logs)-i)), max(later.Size+int64(len(later.Heading)), minRoom)))
		}
		found := ReadLog(log, outcome, room-kept, scrub, format)
		if found.Tail != "" {
			parts, room = append(parts, found.Tail), room-len(found.Tail)-1
		}
		if found.Line != "" {
			all.Line, all.Clear = found.Line, found.Clear
		}
	}
	all.Tail = strings.Join(parts, "\n")
	return all
}

// ReadLog returns the plain tail of a job that has succeeded, and searches the log of any other for failures.
func ReadLog(log parts.Log, outcome task.OutcomeKind, room int, scrub Scrubber, format secret.Format) (found cause.Found) {
	if closer, ok := log.Content.(io.Closer); ok {
		defer closer.Close()
	}
	var heading string
	if log.Heading != "" {
		heading = "[" + terminal.Start(scrub.Line(log.Heading), room/4) + "]\n"
	}
	room -= len(heading)
	masker := scrub().ForOutput(format)
	if !log.Searched {
		// If this fails, so does the read that follows, which reports it.
		masker, _ = masker.Learn(io.NewSectionReader(log.Content, 0, log.Size))
	}
	var err error
	if outcome == task.Succeeded {
		found.Tail, err = terminal.Read(log.Content, log.Size, masker)
		found.Tail = terminal.End(found.Tail, room)
	} else {
		found, err = cause.Find(log.Content, log.Size, masker, room)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		note := fmt.Sprintf("[the output could not be read: %s]\n", scrub.Line(err.Error()))
		found.Tail = note + terminal.End(found.Tail, room-len(note))
	}
	found.Tail = strings.TrimSuffix(heading+found.Tail, "\n")
	return found
}
