package cli

import (
	"regexp"
	"strings"

	"github.com/rouse/rouse/task"
)

// named puts the name that works in the user's shell into the commands that our own text suggests.
func (a *app) named(text string) string {
	if !strings.Contains(text, "starter ") || a.name() == "starter" {
		return text
	}
	suggestion := regexp.MustCompile("(?m)(^ +|`|[:|] |\\$\\(|\")starter ")
	return suggestion.ReplaceAllString(text, "${1}"+strings.ReplaceAll(a.name(), "$", "$$")+" ")
}

// namedAbout is named for a text that also holds a job's output. It changes only the commands that end in the task's ID.
func (a *app) namedAbout(id task.ID, text string) string {
	if a.name() == "starter" {
		return text
	}
	for _, verb := range []string{"show", "logs", "logs -f", "cancel", "accept", "dismiss"} {
		rest := " " + verb + " " + string(id)
		text = strings.ReplaceAll(text, " starter"+rest, " "+a.name()+rest)
	}
	return text
}
