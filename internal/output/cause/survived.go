package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// Python prints one of these between an exception and the one that was raised while it was handled.
const (
	pythonRaisedFrom = "The above exception was the direct cause"
	pythonHandling   = "During handling of the above exception"
)

// findSurvived marks the errors that make or Ansible says it has ignored, and the exceptions that Python code has caught.
func (e excerpt) findSurvived() {
	for at, l := range e {
		ignored := l.body == "...ignoring" || strings.HasSuffix(l.body, " (ignored)")
		if !ignored && !scan.HasAnyPrefix(l.body, pythonRaisedFrom, pythonHandling) {
			continue
		}
		e[at].survived = true
		for i := range e.walk(at, -1, maxToVerdict) {
			if strings.HasPrefix(e[i].body, "TASK [") || e[i].role == exit || e[i].role == title && !ignored {
				break
			}
			e[i].survived = true
		}
	}
}
