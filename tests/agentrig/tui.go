//go:build outside

package agentrig

import (
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
)

// keyGap is how long a TUI gets to act on a key before it is pressed again.
const keyGap = time.Second

// Window is a program on the rig's private tmux server.
type Window struct {
	rig  *Rig
	pane string
}

// Start opens the agent's TUI, with extra arguments, and waits until it takes a prompt.
// It trusts Codex's hooks when asked, and starts OpenClaw's gateway first.
func (r *Rig) Start(args ...string) *Window {
	r.t.Helper()
	if r.Agent == agents.OpenClaw {
		if !r.gateway {
			r.gateway = true
			r.Open("openclaw", "gateway", "run").Await("[gateway] ready")
		}
		args = append([]string{"tui"}, args...)
	}
	if r.Agent == agents.Copilot && len(args) == 0 {
		// Only so does it load a plugin.
		args = []string{"--experimental", "--allow-all-tools", "--allow-all-paths"}
	}
	w := r.Open(append([]string{string(r.Agent)}, args...)...)
	ready := map[agents.Name]string{
		agents.Claude: "❯", agents.Codex: "mock-model", agents.Gemini: "Type your message",
		agents.OpenCode: "Ask anything", agents.OpenClaw: "connected | idle", agents.Copilot: "? help", agents.Pi: "(auto)",
	}
	Until(r.t, "the agent is ready", func() bool {
		screen := w.Screen()
		// Codex asks before it runs new hooks. The second choice trusts them.
		if strings.Contains(screen, "› 1. Review hooks") {
			w.PressUntil("2", func() bool { return !strings.Contains(w.Screen(), "› 1. Review hooks") })
			w.PressUntil("Enter", func() bool { return !strings.Contains(w.Screen(), "Hooks need review") })
			return false
		}
		return strings.Contains(screen, ready[r.Agent])
	})
	return w
}

// Open runs any program in a new window.
func (r *Rig) Open(argv ...string) *Window {
	r.t.Helper()
	r.tmux = r.root + "/tmux"
	r.Write(".tmux.conf", "set -g remain-on-exit on\n")
	pane := r.Run(slices.Concat([]string{"tmux", "-S", r.tmux, "-f", r.Home + "/.tmux.conf",
		"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "200", "-y", "60", "-c", r.Dir, "env"}, argv)...)
	w := &Window{rig: r, pane: strings.TrimSpace(pane)}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("the screen of %v:\n%s", argv, w.Screen())
		}
	})
	return w
}

func (w *Window) tmux(command string, args ...string) string {
	w.rig.t.Helper()
	return w.rig.Run(slices.Concat([]string{"tmux", "-S", w.rig.tmux, command, "-t", w.pane}, args)...)
}

// Screen is what the window shows.
func (w *Window) Screen() string {
	return strings.TrimSpace(w.tmux("capture-pane", "-p", "-J"))
}

// Await waits until the window shows text.
func (w *Window) Await(text string) {
	w.rig.t.Helper()
	Until(w.rig.t, "the screen shows "+text, func() bool { return strings.Contains(w.Screen(), text) })
}

// PressUntil presses a key, by its tmux name, until taken reports that it was
// taken. A dialog that has just opened ignores keys.
func (w *Window) PressUntil(key string, taken func() bool) {
	w.rig.t.Helper()
	pressed := time.Now()
	Until(w.rig.t, "the agent takes "+key, func() bool {
		if taken() {
			return true
		}
		if time.Since(pressed) > keyGap {
			w.tmux("send-keys", key)
			pressed = time.Now()
		}
		return false
	})
}

// Type writes a line and presses Enter until taken reports that it was taken.
// A TUI reads an Enter that follows fast typing as part of a paste.
func (w *Window) Type(line string, taken func() bool) {
	w.rig.t.Helper()
	w.tmux("send-keys", "-l", "--", line)
	w.PressUntil("Enter", taken)
}

// Prompt types a prompt and waits until the model has it.
func (w *Window) Prompt(text string) {
	w.rig.t.Helper()
	model := w.rig.Model
	before := len(model.Requests())
	w.Type(text, func() bool {
		return slices.ContainsFunc(model.Requests()[before:], func(r Request) bool {
			return len(r.Tools) > 0 && strings.Contains(r.News, text)
		})
	})
}

// Ended reports whether the window's program has ended.
func (w *Window) Ended() bool {
	return strings.TrimSpace(w.tmux("display-message", "-p", "#{pane_dead}")) == "1"
}

// Quit leaves the agent as a user would.
func (w *Window) Quit() {
	w.rig.t.Helper()
	if w.rig.Agent == agents.Pi {
		w.Type("/quit", w.Ended)
	} else {
		w.Type("/exit", w.Ended)
	}
}
