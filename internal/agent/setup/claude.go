package setup

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
)

func (o Options) claude() recipe {
	settings := agents.Claude.ConfigFile(o.Env)
	hooks := []hook{
		{event: "SessionStart"}, {event: "SessionStart", wait: true}, {event: "UserPromptSubmit"},
		{event: "PostToolUse"}, {event: "PostToolUseFailure"}, {event: "PostToolBatch"}, {event: "Stop"}, {event: "Stop", wait: true},
		{event: "StopFailure"}, {event: "StopFailure", wait: true}, {event: "SessionEnd"},
	}
	permitHooks := []hook{{event: "PreToolUse", matcher: "Bash|mcp__rouse__.*"}}
	steps := o.fitToClaude(hooks, permitHooks)
	permit := o.hooksEdit(agents.Claude, settings, permitHooks...)
	permit.what = "the hook that lets a session read its own tasks"
	return recipe{
		edits: []edit{
			o.hooksEdit(agents.Claude, settings, hooks...),
			permit,
			o.mcpEdit(filepath.Join(cmp.Or(o.Env.Get("CLAUDE_CONFIG_DIR"), o.Env.Get("HOME")), ".claude.json")),
		},
		steps: append(steps, "A Claude Code session may now read its own tasks (show, logs and wait) without asking you. Nothing else is pre-approved."),
		needs: o.claudeNeeds(),
	}
}

// managedClaudeSettings lists the files of an administrator, the one that wins last.
func (o Options) managedClaudeSettings() []string {
	dir := o.systemDir("/etc/claude-code", "/Library/Application Support/ClaudeCode")
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
	return append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...)
}

// claudeNeeds finds what keeps Rouse from working in the user's, the project's and the managed settings.
func (o Options) claudeNeeds() (needs []Fault) {
	managed := o.managedClaudeSettings()
	files := slices.Concat([]string{agents.Claude.ConfigFile(o.Env)}, o.inProject(".claude/settings.json"), o.inProject(".claude/settings.local.json"), managed)
	need := func(problem, key, file string) {
		needs = append(needs, Fault{agents.Claude, problem, "Remove " + key + " from " + file + "."})
	}
	if off, file := decided[bool](files, at{"disableAllHooks"}); off {
		need("Claude Code's hooks are off", "disableAllHooks", file)
	}
	if only, file := decided[bool](managed, at{"allowManagedHooksOnly"}); only {
		need("Claude Code runs only an administrator's hooks", "allowManagedHooksOnly", file)
	}
	locked, file := decided[any](managed, at{"strictPluginOnlyCustomization"})
	if parts, _ := locked.([]any); locked == true || slices.Contains(parts, "hooks") {
		need("Claude Code runs only the hooks of plugins", "strictPluginOnlyCustomization", file)
	}
	if inbound, file := decided[string](files, at{"crossSessionInbound"}); inbound == "hold" || inbound == "refuse" {
		need("Claude Code does not take wakes", "crossSessionInbound", file)
	}
	// The rules of all files add up.
	for _, file := range files {
		for _, list := range []string{"ask", "deny"} {
			for _, rule := range get[[]string](peek(file), at{"permissions", list}) {
				if coversShow(rule) {
					needs = append(needs, Fault{
						agents.Claude, "The rule " + rule + " keeps a woken Claude Code from reading its result",
						"Narrow it, or remove it from permissions." + list + " in " + file + ".",
					})
				}
			}
		}
	}
	return needs
}

// coversShow knows the usual spellings of a rule for `starter show`. Such a rule outranks a hook.
func coversShow(rule string) bool {
	command := "starter show "
	pattern, isBash := strings.CutPrefix(rule, "Bash(")
	prefix, isPrefix := strings.CutSuffix(pattern, "*)")
	return rule == "Bash" || (isBash && isPrefix && strings.HasPrefix(command, strings.TrimSuffix(prefix, ":")))
}
