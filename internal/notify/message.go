package notify

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	// titleBytes keeps a long title from pushing the verdict off a lock screen.
	titleBytes = 60
	// previewLines is about as much of a body as a lock screen shows.
	previewLines  = 3
	lastLineBytes = 160
)

// Message is one notice, or a digest of several, as plain text for a person.
type Message struct {
	// ID is 32 hex digits, the same on every retry.
	ID string
	// Title is one line.
	Title, Body string
	// Urgent marks a failure, or a result that waits for a decision.
	Urgent bool
	Digest bool
}

// Text is the message for a service that has no place for a title.
func (m Message) Text() string { return m.Title + "\n" + m.Body }

// labelled adds the title that a channel's URL gives, behind the news.
func (m Message) labelled(label string) Message {
	if label != "" {
		m.Title += " · " + terminal.Line(label, titleBytes)
	}
	return m
}

// compose lays a notice out for a lock screen, and cuts it to fit.
func compose(notice task.Notice, fits func(Message) bool) Message {
	parts := partsOf(notice)
	within := func(room int) Message {
		return Message{ID: messageID(notice), Title: title(notice), Body: parts.body(room), Urgent: urgent(notice)}
	}
	whole := len(parts.lead) + len(parts.output)
	// Escaping makes text grow unevenly, so the room is found by trying.
	cut := sort.Search(whole, func(cut int) bool { return fits(within(whole - cut)) })
	return within(whole - cut)
}

// messageID differs between two homes that both have a task called build.
func messageID(notices ...task.Notice) string {
	var ids []string
	for _, notice := range notices {
		ids = append(ids, fmt.Sprint(notice.ID, " ", notice.Task.CreatedAt.UnixNano()))
	}
	slices.Sort(ids)
	return string(envelope.Sum([]byte(strings.Join(ids, "\n"))))[:32]
}

// parts is a notice's text below its first line.
type parts struct{ lead, output, footer string }

func partsOf(notice task.Notice) parts {
	var p parts
	_, rest, _ := strings.Cut(plain(notice.Text), "\n")
	rest = "\n" + rest
	if i := strings.LastIndex(rest, "\n\n"); i >= 0 {
		rest, p.footer = rest[:i], terminal.Line(rest[i:], lastLineBytes)
	}
	output := plain(notice.Task.TailOrNone())
	if lead, hasTail := strings.CutSuffix(rest, "\n\n"+output); hasTail {
		rest, p.output = lead, output
	}
	p.lead = strings.Trim(rest, "\n")
	// A lock screen shows the start of a body, and a job's answer is at the end.
	if notice.Kind == task.NoticeResult && strings.Count(p.output, "\n") >= previewLines {
		last := p.output[strings.LastIndexByte(p.output, '\n')+1:]
		p.lead = strings.TrimSuffix("Last line: "+terminal.End(last, lastLineBytes)+"\n"+p.lead, "\n")
	}
	if outcome := notice.Task.Outcome; p.output != "" && outcome != nil && !strings.HasSuffix(title(notice), outcome.Cause) {
		p.lead = strings.TrimSuffix("Cause: "+plain(outcome.Cause)+"\n"+p.lead, "\n")
	}
	return p
}

// body gives the lead and the output half of the room each, and what one leaves to the other.
func (p parts) body(room int) string {
	lead := terminal.Start(p.lead, max(room/2, room-len(p.output)))
	all := []string{lead, fitOutput(p.output, room-len(lead)), p.footer}
	return strings.Join(slices.DeleteFunc(all, func(part string) bool { return part == "" }), "\n\n")
}

// fitOutput keeps the end, and the start of the failures that a tail has above its last cut.
func fitOutput(output string, room int) string {
	cut := strings.LastIndex(output, "\n[… ")
	if cut < 0 || len(output) <= room {
		return terminal.End(output, room)
	}
	end := output[cut+1:]
	start := terminal.Start(output[:cut], max(2*room/3, room-len(end))-1)
	if start != "" {
		start += "\n"
	}
	return start + terminal.End(end, room-len(start))
}

// plain drops what would make a service refuse the text.
func plain(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")
}
