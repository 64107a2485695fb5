package setup

import "github.com/rouse/rouse/internal/agents"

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
	if on := get[*bool](peek(settings), at{"hooksConfig", "enabled"}); on != nil && !*on {
		r.needs = append(r.needs, Fault{agents.Gemini, "Gemini CLI's hooks are off", "Remove hooksConfig.enabled from " + settings + "."})
	}
	return r
}
