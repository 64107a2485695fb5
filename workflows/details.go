package workflows

import (
	"fmt"
	"net/url"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// Markdown defuses one line of a user's text for the Web UI, which renders a
// summary as Markdown in some places and as it is in others. So only what could
// make a link, an image or HTML is changed, and that to a look-alike.
func Markdown(text string) string {
	return strings.NewReplacer("<", "‹", "](", "] (", "]:", "] :").Replace(text)
}

// details is the task as the Web UI shows it. Every line is indented, which
// makes a code block that no output can close.
func details(t task.Task) string {
	text := t.Headline()
	if t.Verdict != nil {
		text = t.NoticeText(true)
	}
	return "    " + strings.ReplaceAll(text, "\n", "\n    ")
}

// firstRunLink leads from a later run, which only carries out a decision, to the one that ran the job.
func firstRunLink(info *workflow.Info, t task.Task) string {
	if t.FirstRun == t.Run {
		return ""
	}
	return fmt.Sprintf("[The first run of this task](/namespaces/%s/workflows/%s/%s/history)\n\n",
		url.PathEscape(info.Namespace), url.PathEscape(t.Workflow), url.PathEscape(t.FirstRun))
}
