package setup

import (
	"cmp"
	"path/filepath"

	"github.com/rouse/rouse/internal/agents"
)

func (o Options) claude() recipe {
	settings := agents.Claude.ConfigFile(o.Env)
	r := recipe{edits: []edit{
		o.hooksEdit(agents.Claude, settings, hook{event: "SessionStart"}, hook{event: "UserPromptSubmit"},
			hook{event: "PreToolUse", matcher: "Bash|mcp__rouse__.*"}, hook{event: "PostToolUse"}, hook{event: "PostToolUseFailure"},
			hook{event: "Stop"}, hook{event: "Stop", wait: true}, hook{event: "SessionEnd"}),
		o.mcpEdit(filepath.Join(cmp.Or(o.Env.Get("CLAUDE_CONFIG_DIR"), o.Env.Get("HOME")), ".claude.json")),
	}}
	r.steps = []string{`To let a woken Claude Code read a result without asking you, add "Bash(starter show:*)" and "mcp__rouse__show" to permissions.allow in ` + settings + "."}
	d := peek(settings)
	if get[bool](d, at{"disableAllHooks"}) {
		r.needs = append(r.needs, Fault{agents.Claude, "Claude Code's hooks are off", "Remove disableAllHooks from " + settings + "."})
	}
	if inbound := get[string](d, at{"crossSessionInbound"}); inbound == "hold" || inbound == "refuse" {
		r.needs = append(r.needs, Fault{agents.Claude, "Claude Code does not take wakes", "Remove crossSessionInbound from " + settings + "."})
	}
	return r
}
