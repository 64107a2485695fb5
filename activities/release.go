package activities

import (
	"strings"

	"github.com/rouse/rouse/task"
)

// FromRelease fills in what a record of release 0.1 showed only by other signs.
func FromRelease(t task.Task) task.Task {
	if t.Origin != "" {
		return t
	}
	if t.Origin = task.FromTemporal; t.Log != "" {
		t.Origin = task.FromStarter
	}
	t.ResultInexact = strings.Contains(t.Result, "[masked]") || (t.Outcome != nil && strings.Contains(t.Outcome.Detail, task.ResultNotKept))
	return t
}
