package api

import (
	"strings"

	"github.com/rouse/rouse/task"
)

// The endpoints for a front end that shows tasks and keeps them fresh. None of them runs a probe.
var (
	Record    = Endpoint[TaskRequest, task.Task]{"/v1/record", "Return a task as it was last recorded, and leave it unread"}
	Records   = Endpoint[task.Filter, []task.Task]{"/v1/records", "List tasks as they were last recorded"}
	Mark      = Endpoint[MarkRequest, None]{"/v1/mark", "Mark results as read, or as unread"}
	Preview   = Endpoint[PreviewRequest, Previewed]{"/v1/preview", "Show the start of a result, and how files have changed"}
	LogPart   = Endpoint[LogPartRequest, DrawnLog]{"/v1/log-part", "Return a part of a log, as a terminal would show it"}
	SearchLog = Endpoint[SearchLogRequest, []LogHit]{"/v1/search-log", "Find rows in a whole log"}
	LastLines = Endpoint[LastLinesRequest, LogPlace]{"/v1/last-lines", "Find where the last lines of a log start"}
)

// MarkRequest changes read marks.
type MarkRequest struct {
	Read   []Seen    `json:"read,omitempty"`
	Unread []task.ID `json:"unread,omitempty"`
}

// Seen is a task as a person saw it.
type Seen struct {
	ID task.ID `json:"id"`
	// News counts its notices then. If more have come since, it stays unread.
	News int `json:"news"`
}

// PreviewRequest asks for what helps a person to decide on a result.
type PreviewRequest struct {
	TaskRequest
	// Files are those to compare, as the subjects of the verdict's changes name them.
	Files []string `json:"files,omitempty"`
}

// Previewed is masked text, for reading only.
type Previewed struct {
	// Result is the start of the result, which has ResultBytes in all. It is empty for one that is not text.
	Result      string `json:"result,omitempty"`
	ResultBytes int64  `json:"result_bytes,omitempty"`
	// Files compares each file that was asked for with Commit, which was checked out at the dispatch.
	Files  []FileDiff `json:"files,omitempty"`
	Commit string     `json:"commit,omitempty"`
}

// FileDiff has a unified diff without its header, a remark on what that lacks, or both.
type FileDiff struct {
	Name   string `json:"name"`
	Diff   string `json:"diff,omitempty"`
	Remark string `json:"remark,omitempty"`
}

// LogPartRequest asks for about 64 KiB of a log, which is the job's output and then its tail file.
// It gives at most one offset. Default: the end of the log.
type LogPartRequest struct {
	TaskRequest
	Start  *int64 `json:"start,omitempty"`
	End    *int64 `json:"end,omitempty"`
	Around *int64 `json:"around,omitempty"`
}

// DrawnLog is the masked text from Start to End of a log that has Size bytes.
type DrawnLog struct {
	Rows  []LogRow `json:"rows"`
	Start int64    `json:"start"`
	End   int64    `json:"end"`
	Size  int64    `json:"size"`
	// OnlyTail is set if the whole log is not on this machine.
	OnlyTail bool `json:"only_tail,omitempty"`
}

// LogRow is one row of a terminal. At is the offset of the line that printed it.
type LogRow struct {
	At    int64     `json:"at"`
	Spans []LogSpan `json:"spans,omitempty"`
}

// LogSpan is text in one style.
type LogSpan struct {
	Text string `json:"text"`
	// Colour is red, green, yellow, blue, magenta, cyan, or empty for any other.
	Colour string `json:"colour,omitempty"`
	Bold   bool   `json:"bold,omitempty"`
}

// Text is the row without its styles.
func (r LogRow) Text() string {
	var text strings.Builder
	for _, span := range r.Spans {
		text.WriteString(span.Text)
	}
	return text.String()
}

// SearchLogRequest asks for the rows, from an offset on, that hold all the words of Query in any letter case.
type SearchLogRequest struct {
	TaskRequest
	Query string `json:"query"`
	From  int64  `json:"from,omitempty"`
	Limit int    `json:"limit"`
}

// LogHit is a row that a search has found, or a piece of a long one.
type LogHit struct {
	At   int64  `json:"at"`
	Text string `json:"text"`
}

// LastLinesRequest asks where the last lines of a log start.
type LastLinesRequest struct {
	TaskRequest
	Lines int `json:"lines"`
}

// LogPlace is a place from which a log can be streamed.
type LogPlace struct {
	ID   task.ID `json:"id"`
	From int64   `json:"from"`
}
