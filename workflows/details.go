package workflows

import (
	"strings"

	"github.com/rouse/rouse/task"
)

// Markdown escapes one line of a user's text for the Web UI, which renders
// summaries as Markdown.
func Markdown(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&#!|~:@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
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
