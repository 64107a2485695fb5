package envelope

import (
	"fmt"
	"strings"
)

// String names the facet in words.
func (f Facet) String() string {
	switch f.Kind {
	case Workspace, Conversation, Branch, Age:
		return "the " + string(f.Kind)
	case Key:
		return "session key " + f.Name
	case Probe:
		return "the output of `" + f.Name + "`"
	case Condition:
		return "the condition `" + f.Name + "`"
	case Latest:
		return "newer tasks with key " + f.Name
	case Prompt:
		return "the user's prompts"
	case Target:
		return "the target"
	default:
		return strings.TrimSpace(string(f.Kind) + " " + f.Name)
	}
}

// reasons words a change. Accept matches on these words, so a reason stays the
// same for as long as it tells the person the same thing.
func (f Facet) reasons(now Reading) []string {
	if len(now.Details) > 0 {
		return now.Details
	}
	return []string{f.reason(now)}
}

func (f Facet) reason(now Reading) string {
	switch {
	case f.Kind == Condition:
		return f.String() + " no longer holds"
	case f.Kind == Latest:
		return fmt.Sprintf("task %s replaced it (key %s)", now.Label, f.Name)
	case f.Kind == Conversation:
		return "the conversation was cleared or replaced"
	case f.Kind == Age:
		return "it was asked more than " + f.Name + " ago"
	case f.Kind == Prompt:
		return "the user has prompted since it was asked"
	case f.Kind == Target:
		return fmt.Sprintf("task %s applied its result to the same target", now.Label)
	case now.Digest == Unset:
		return f.String() + " was unset"
	case f.Baseline.Label != "" && now.Label != "" && f.Baseline.Label != now.Label:
		return fmt.Sprintf("%s changed from %q to %q", f, f.Baseline.Label, now.Label)
	default:
		return f.String() + " changed"
	}
}
