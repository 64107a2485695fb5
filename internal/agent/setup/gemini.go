package setup

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/agent/agents"
)

func (o Options) gemini() recipe {
	settings := agents.Gemini.ConfigFile(o.Env)
	r := recipe{
		edits: []edit{
			o.hooksEdit(agents.Gemini, settings, hook{event: "SessionStart"}, hook{event: "BeforeAgent"},
				hook{event: "BeforeTool", matcher: "run_shell_command"}, hook{event: "AfterTool"}, hook{event: "AfterAgent"}, hook{event: "SessionEnd"}),
			o.mcpEdit(settings),
		},
		steps: []string{`Gemini CLI gets results with its next tool result or prompt. To let it wake itself, set tools.shell.backgroundCompletionBehavior to "inject" and experimental.modelSteering to true in ` + settings + "."},
	}
	system := cmp.Or(o.Env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), o.systemDir("/etc/gemini-cli", "/Library/Application Support/GeminiCli")+"/settings.json")
	files := slices.Concat([]string{filepath.Join(filepath.Dir(system), "system-defaults.json"), settings}, o.inProject(".gemini/settings.json"), []string{system})
	if on, file := decided[bool](files, at{"hooksConfig", "enabled"}); file != "" && !on {
		r.needs = append(r.needs, Fault{agents.Gemini, "Gemini CLI's hooks are off", "Remove hooksConfig.enabled from " + file + "."})
	}
	return r
}
