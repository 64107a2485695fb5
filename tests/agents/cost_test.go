//go:build outside

package agents

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

// cost is what a user pays for one result.
type cost struct {
	// Prompts counts permission dialogs, and Requests the conversation's calls to the model.
	Prompts, Requests int
}

// setUpStrictClaude is a Claude Code that asks before everything but the commands
// that these rules allow. Without withRouse, `starter setup` has not been run.
func setUpStrictClaude(tb testing.TB, withRouse bool, rules ...string) world {
	tb.Helper()
	w := install(tb, agents.Claude)
	w.allowOnly(rules...)
	if withRouse {
		w.Run("starter", "setup", "claude")
	}
	return w
}

func (w world) allowOnly(rules ...string) {
	quoted := make([]string, len(rules))
	for i, rule := range rules {
		quoted[i] = fmt.Sprintf("%q", rule)
	}
	w.Write(".claude/settings.json", `{"permissions":{"defaultMode":"default","allow":[`+strings.Join(quoted, ",")+`]}}`)
}

var dialog = regexp.MustCompile(`Do you want to [^\n]*\?`)

// meter counts what a session costs from the moment at which it is made.
type meter struct {
	w       world
	window  *agentrig.Window
	before  int
	prompts int
}

func (w world) meter(window *agentrig.Window) *meter {
	return &meter{w: w, window: window, before: len(w.turns())}
}

// until says yes, once, to each permission dialog until the condition is met. It returns the cost so far.
func (m *meter) until(what string, met func() bool) cost {
	m.w.t.Helper()
	agentrig.Until(m.w.t, what, func() bool {
		if asked := len(m.w.turns()); dialog.MatchString(m.window.Screen()) {
			m.prompts++
			// The next dialog can follow only a new request.
			m.window.PressUntil("Enter", func() bool { return len(m.w.turns()) > asked || !dialog.MatchString(m.window.Screen()) })
			agentrig.Until(m.w.t, "the dialog closes", func() bool { return len(m.w.turns()) > asked || met() })
		}
		return met()
	})
	return cost{Prompts: m.prompts, Requests: len(m.w.turns()) - m.before}
}

// untilShown is until, for a text on the screen.
func (m *meter) untilShown(text string) cost {
	m.w.t.Helper()
	return m.until("the screen shows "+text, func() bool { return strings.Contains(m.window.Screen(), text) })
}
