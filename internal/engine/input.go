package engine

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/rouse/rouse/task"
)

// Distrusted drops from a workflow's input what only a store can vouch for, and what makes no sense.
func Distrusted(t task.Task) task.Task {
	if t = FromVersion01(t); t.Origin != task.FromHost || t.CreatedAt.IsZero() {
		t.Origin = task.FromTemporal
	}
	t.Log, t.Progress = "", nil
	if t.Outcome == nil || t.Verdict == nil {
		t.Verdict, t.Apply, t.Wake, t.Report = nil, nil, nil, nil
	}
	return t
}

// SameJSON reports whether two values are written the same.
func SameJSON[T any](a, b T) bool {
	first, err := json.Marshal(a)
	second, _ := json.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}

// FromVersion01 fills in what a record of release 0.1 showed only by other signs.
func FromVersion01(t task.Task) task.Task {
	if t.Origin != "" {
		return t
	}
	if t.Origin = task.FromTemporal; t.Log != "" {
		t.Origin = task.FromStarter
	}
	t.ResultInexact = strings.Contains(t.Result, "[masked]") || (t.Outcome != nil && strings.Contains(t.Outcome.Detail, task.ResultNotKept))
	return t
}
