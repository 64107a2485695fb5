package api

import "github.com/rouse/rouse/task"

// The endpoints for a front end that shows tasks and keeps them fresh. None of them runs a probe.
var (
	Record    = Endpoint[TaskRequest, task.Task]{"/v1/record", "Return a task as it was last recorded, and leave it unread"}
	Records   = Endpoint[task.Filter, []task.Task]{"/v1/records", "List tasks as they were last recorded"}
	Mark      = Endpoint[MarkRequest, None]{"/v1/mark", "Mark results as read, or as unread"}
	Preview   = Endpoint[PreviewRequest, Previewed]{"/v1/preview", "Show the start of a result, and how files have changed"}
	LogPart   = Endpoint[LogPartRequest, DrawnLog]{"/v1/log-part", "Return a part of a log, as a terminal would show it"}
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
	// Diff compares the files with Commit, which was checked out at the dispatch. It leaves out those that the commit does not have.
	Diff   string `json:"diff,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// LogPartRequest asks for about 64 KiB of a log.
type LogPartRequest struct {
	TaskRequest
	// End is the offset at which the part ends. Default: the end of the log.
	End int64 `json:"end,omitempty"`
}

// DrawnLog is the masked text from Start to End of a log that has Size bytes.
type DrawnLog struct {
	Text  string `json:"text"`
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Size  int64  `json:"size"`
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
