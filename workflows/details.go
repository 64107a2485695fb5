package workflows

import (
	"strings"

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
