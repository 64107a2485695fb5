package setup

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/program"
)

//go:embed files
var files embed.FS

const mcpServer = "the MCP server"

func (o Options) recipe(name agents.Name) (recipe, error) {
	var r recipe
	switch name {
	case agents.Claude:
		r = o.claude()
	case agents.Codex:
		r = o.codex()
	case agents.Gemini:
		r = o.gemini()
	case agents.OpenCode:
		r = o.openCode()
	case agents.OpenClaw:
		r = o.openClaw()
	default:
		return recipe{}, fmt.Errorf("unknown agent %q: choose from %v", name, agents.Names())
	}
	if slices.ContainsFunc(r.edits, func(e edit) bool { return e.what == mcpServer }) {
		r.steps = append(r.steps, "A job sent through the MCP server runs outside "+name.Title()+"'s sandbox, so its tools are not pre-approved.")
	}
	if o.Remove {
		r.steps, r.needs = nil, nil
	}
	r.steps = append(r.steps, "Restart "+name.Title()+", so that it reads the changes.")
	r.edits = append(r.edits, o.skill(name)...)
	return r, nil
}

// render joins embedded files and fills in the starter's path, as given.
func render(starter string, names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := files.ReadFile("files/" + name)
		if err != nil {
			panic(err)
		}
		text.Write(data)
	}
	return strings.ReplaceAll(text.String(), "__STARTER__", starter)
}

func (o Options) plugin(path, name string) edit {
	return ownFile(path, "the plugin", render(quote(o.Starter), "hook.js", name))
}

// quote makes a string that JSON, JavaScript and TOML all read alike.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // Strings always encode.
	return string(quoted)
}

func (o Options) skill(name agents.Name) []edit {
	dir := filepath.Join(o.Env.Get("HOME"), ".agents")
	if name == agents.Claude {
		dir = name.ConfigDir(o.Env)
	} else if o.Remove && o.skillStillUsed() {
		return nil
	}
	return []edit{ownFile(filepath.Join(dir, "skills", "rouse", "SKILL.md"), "the skill", render(program.Quote(o.Starter), "SKILL.md"))}
}

// skillStillUsed reports whether an agent that shares the skill stays set up.
func (o Options) skillStillUsed() bool {
	for _, r := range []struct {
		name agents.Name
		make func() recipe
	}{{agents.Codex, o.codex}, {agents.Gemini, o.gemini}, {agents.OpenCode, o.openCode}, {agents.OpenClaw, o.openClaw}} {
		if present, _, _ := r.make().edits[0].preview(true); present && !slices.Contains(o.Agents, r.name) {
			return true
		}
	}
	return false
}

// mcpEdit sets only the keys that name the program, so what the user added to the entry stays.
func (o Options) mcpEdit(path string) edit {
	server := at{"mcpServers", "rouse"}
	return jsonFile(path, mcpServer, func(d *document) {
		d.set(server.then("command"), o.Starter)
		d.set(server.then("args"), []string{"mcp"})
	}, func(d *document) { d.unset(server) })
}

func (o Options) claude() recipe {
	settings := agents.Claude.ConfigFile(o.Env)
	r := recipe{edits: []edit{
		o.hooksEdit(agents.Claude, settings, hook{event: "SessionStart"}, hook{event: "UserPromptSubmit"},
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

func (o Options) gemini() recipe {
	settings := agents.Gemini.ConfigFile(o.Env)
	r := recipe{
		edits: []edit{
			o.hooksEdit(agents.Gemini, settings, hook{event: "SessionStart"}, hook{event: "BeforeAgent"},
				hook{event: "BeforeTool", matcher: "run_shell_command"}, hook{event: "AfterAgent"}, hook{event: "SessionEnd"}),
			o.mcpEdit(settings),
		},
		steps: []string{`Gemini CLI gets results at its next prompt. To let it wake itself, set tools.shell.backgroundCompletionBehavior to "inject" and experimental.modelSteering to true in ` + settings + "."},
	}
	if on := get[*bool](peek(settings), at{"hooksConfig", "enabled"}); on != nil && !*on {
		r.needs = append(r.needs, Fault{agents.Gemini, "Gemini CLI's hooks are off", "Remove hooksConfig.enabled from " + settings + "."})
	}
	return r
}

func (o Options) openCode() recipe {
	server, rule := at{"mcp", "rouse"}, at{"permission", "rouse_run"}
	add := func(d *document) {
		d.set(server.then("type"), "local")
		d.set(server.then("command"), []string{o.Starter, "mcp"})
		// OpenCode runs any tool unasked by default. The user's own stricter word stands.
		all := get[string](d, at{"permission"})
		if all == "" && d.find(rule) == nil && get[string](d, at{"permission", "*"}) != "deny" {
			d.set(rule, "ask")
		}
	}
	remove := func(d *document) {
		d.unset(rule)
		d.unset(server)
	}
	return recipe{edits: []edit{
		o.plugin(filepath.Join(agents.OpenCode.ConfigDir(o.Env), "plugins", "rouse.js"), "opencode.js"),
		jsonFile(agents.OpenCode.ConfigFile(o.Env), mcpServer, add, remove),
	}}
}
