package setup

import (
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

//go:embed files
var files embed.FS

const mcpServer = "the MCP server"

// recipes has each agent's own part. The first edit of each shows whether it is set up.
var recipes = map[agents.Name]func(Options) recipe{
	agents.Claude:   Options.claude,
	agents.Codex:    Options.codex,
	agents.Gemini:   Options.gemini,
	agents.OpenCode: Options.openCode,
	agents.OpenClaw: Options.openClaw,
	agents.Copilot:  Options.copilot,
	agents.Pi:       Options.pi,
}

// recipe adds what all agents share to an agent's own part.
func (o Options) recipe(name agents.Name) (recipe, error) {
	own, known := recipes[name]
	if !known {
		return recipe{}, fmt.Errorf("unknown agent %q: choose from %v", name, agents.Names())
	}
	r := own(o)
	if slices.ContainsFunc(r.edits, func(e edit) bool { return e.what == mcpServer }) {
		r.steps = append(r.steps, "A job sent through the MCP server runs outside "+name.Title()+"'s sandbox, so its run tool is not pre-approved.")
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

func (o Options) plugin(path string, names ...string) edit {
	return ownFile(path, "the plugin", render(quote(o.Starter), append([]string{"hook.js"}, names...)...))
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
	return slices.ContainsFunc(agents.Names(), func(name agents.Name) bool {
		if name == agents.Claude || slices.Contains(o.Agents, name) {
			return false
		}
		present, _, _ := recipes[name](o).edits[0].preview(true)
		return present
	})
}

// mcpEdit sets only the keys that name the program, so what the user added to the entry stays.
func (o Options) mcpEdit(path string) edit {
	server := at{"mcpServers", "rouse"}
	return jsonFile(path, mcpServer, func(d *document) {
		d.set(server.then("command"), o.Starter)
		d.set(server.then("args"), []string{"mcp"})
	}, func(d *document) { d.unset(server) })
}
