package setup

import (
	"path/filepath"

	"github.com/rouse/rouse/internal/agent/agents"
)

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
		o.plugin(filepath.Join(agents.OpenCode.ConfigDir(o.Env), "plugins", "rouse.js"), "socket.js", "opencode.js"),
		jsonFile(agents.OpenCode.ConfigFile(o.Env), mcpServer, add, remove),
	}}
}
