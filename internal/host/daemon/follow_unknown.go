package daemon

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// leadingNames matches the test, the file and line, or the exception with which a cause begins.
// Like the file names in a wake, they have no spaces, so they cannot be a sentence.
var leadingNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\w./+-]{1,60}(:\d+){0,2}: ){1,2}`)
})

// unknownResultText words the end of a followed job whose own exit code is not known. The outcome's detail is Rouse's own text.
func unknownResultText(t task.Task) string {
	finding := "Rouse found no failure in its output, which does not prove that there was none."
	if t.Outcome.Cause != "" {
		finding = "Its output seems to report a failure"
		if names := strings.TrimSuffix(leadingNames().FindString(t.Outcome.Cause), ": "); names != "" {
			finding += " (" + names + ")"
		}
		finding += "."
	}
	text := fmt.Sprintf("%s %s Read the result with: starter show %s", t.Outcome.Detail, finding, t.ID)
	switch {
	case t.Verdict.Class == envelope.Applicable && (t.Outcome.Cause == "" || !t.Envelope.Guards()):
		// Nothing here is a reason to carry on.
		return text
	case t.Outcome.Cause != "":
		t.Outcome = &task.Outcome{Kind: task.Failed}
	}
	return text + "\n" + followedAdvice(t)
}
