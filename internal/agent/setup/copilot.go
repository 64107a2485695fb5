package setup

import (
	"encoding/json"
	"path/filepath"

	"github.com/rouse/rouse/internal/agent/agents"
)

func (o Options) copilot() recipe {
	dir := agents.Copilot.ConfigDir(o.Env)
	// Under these names, Copilot CLI sends its events in Claude Code's shape.
	hooks := map[string][]hookCommand{}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"} {
		hooks[event] = []hookCommand{{Type: "command", Command: o.ifInstalled() + agents.HookArgs(agents.Copilot, false)}}
	}
	file, _ := json.MarshalIndent(map[string]any{"version": 1, "description": signature, "hooks": hooks}, "", "  ") // Strings always encode.
	r := recipe{
		edits: []edit{
			ownFile(filepath.Join(dir, "hooks", "rouse.json"), "the hooks", string(file)+"\n"),
			o.plugin(filepath.Join(dir, "extensions", "rouse", "extension.mjs"), "socket.js", "copilot.js"),
			o.mcpEdit(filepath.Join(dir, "mcp-config.json")),
		},
		steps: []string{
			"Copilot CLI gets results with its next tool result or prompt. To let Rouse wake it, start it once with --experimental, which it remembers.",
			"A Copilot CLI session may now read its own tasks (show, logs and wait) without asking you. Nothing else is pre-approved.",
		},
	}
	if off, file := decided[bool]([]string{agents.Copilot.ConfigFile(o.Env)}, at{"disableAllHooks"}); off {
		r.needs = append(r.needs, Fault{agents.Copilot, "Copilot CLI's hooks are off", "Remove disableAllHooks from " + file + "."})
	}
	return r
}
