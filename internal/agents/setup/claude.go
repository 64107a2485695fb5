package setup

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/rouse/rouse/internal/agents"
)

func (o Options) claude() recipe {
	settings := agents.Claude.ConfigFile(o.Env)
	permit := o.hooksEdit(agents.Claude, settings, hook{event: "PreToolUse", matcher: "Bash|mcp__rouse__.*"})
	permit.what = "the hook that lets a session read its own tasks"
	r := recipe{edits: []edit{
		o.hooksEdit(agents.Claude, settings, hook{event: "SessionStart"}, hook{event: "SessionStart", wait: true}, hook{event: "UserPromptSubmit"},
			hook{event: "PostToolUse"}, hook{event: "PostToolUseFailure"}, hook{event: "Stop"}, hook{event: "Stop", wait: true},
			hook{event: "StopFailure"}, hook{event: "StopFailure", wait: true}, hook{event: "SessionEnd"}),
		permit,
		o.mcpEdit(filepath.Join(cmp.Or(o.Env.Get("CLAUDE_CONFIG_DIR"), o.Env.Get("HOME")), ".claude.json")),
	}}
	r.steps = []string{"A Claude Code session may now read its own tasks (show, logs and wait) without asking you. Nothing else is pre-approved."}
	d := peek(settings)
	if get[bool](d, at{"disableAllHooks"}) {
		r.needs = append(r.needs, Fault{agents.Claude, "Claude Code's hooks are off", "Remove disableAllHooks from " + settings + "."})
	}
	if inbound := get[string](d, at{"crossSessionInbound"}); inbound == "hold" || inbound == "refuse" {
		r.needs = append(r.needs, Fault{agents.Claude, "Claude Code does not take wakes", "Remove crossSessionInbound from " + settings + "."})
	}
	for _, list := range []string{"ask", "deny"} {
		for _, rule := range get[[]string](d, at{"permissions", list}) {
			if coversShow(rule) {
				r.needs = append(r.needs, Fault{
					agents.Claude, "The rule " + rule + " keeps a woken Claude Code from reading its result",
					"Narrow it, or remove it from permissions." + list + " in " + settings + ".",
				})
			}
		}
	}
	return r
}

// coversShow knows the usual spellings of a rule for `starter show`. Such a rule outranks a hook.
func coversShow(rule string) bool {
	command := "starter show "
	pattern, isBash := strings.CutPrefix(rule, "Bash(")
	prefix, isPrefix := strings.CutSuffix(pattern, "*)")
	return rule == "Bash" || (isBash && isPrefix && strings.HasPrefix(command, strings.TrimSuffix(prefix, ":")))
}
