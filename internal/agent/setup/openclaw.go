package setup

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
)

const (
	// tokenPrefix marks gateway hooks that setup turned on, and so may turn off.
	tokenPrefix = "rouse-"

	openClawPackage  = `{"name": "rouse", "description": "` + signature + `", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}` + "\n"
	openClawManifest = `{"id": "rouse", "name": "Rouse", "description": "` + signature + `", "contracts": {"agentToolResultMiddleware": ["openclaw"]}, "activation": {"onStartup": true}, "configSchema": {"type": "object", "additionalProperties": false}}` + "\n"
)

// OpenClaw gets no MCP server: it would run the tool unasked, outside its sandbox.
func (o Options) openClaw() recipe {
	dir, config := filepath.Join(agents.OpenClaw.ConfigDir(o.Env), "extensions", "rouse"), agents.OpenClaw.ConfigFile(o.Env)
	entry := at{"plugins", "entries", "rouse"}
	enable := func(d *document) {
		d.set(entry.then("enabled"), true)
		d.set(entry.then("hooks", "allowConversationAccess"), true)
	}
	r := recipe{edits: []edit{
		o.plugin(filepath.Join(dir, "index.js"), "openclaw.js"),
		ownFile(filepath.Join(dir, "package.json"), "the plugin's package file", openClawPackage),
		ownFile(filepath.Join(dir, "openclaw.plugin.json"), "the plugin's manifest", openClawManifest),
		jsonFile(config, "the plugin's entry", enable, func(d *document) { d.unset(entry) }),
		jsonFile(config, "the gateway's hooks, with a new token", addGatewayHooks, removeGatewayHooks),
	}}
	r.steps = []string{"OpenClaw's security audit will flag hooks.allowRequestSessionKey. A wake needs it to reach the session that asked."}
	d := peek(config)
	if allowed := get[[]string](d, at{"plugins", "allow"}); len(allowed) > 0 && !slices.Contains(allowed, "rouse") {
		r.needs = append(r.needs, Fault{agents.OpenClaw, "OpenClaw does not allow the plugin", `Add "rouse" to plugins.allow in ` + config + "."})
	}
	admitted := slices.ContainsFunc(get[[]string](d, at{"hooks", "allowedSessionKeyPrefixes"}), func(prefix string) bool { return strings.HasPrefix(prefix, "agent") })
	if ready := admitted && get[bool](d, at{"hooks", "enabled"}) && get[bool](d, at{"hooks", "allowRequestSessionKey"}); hasOwnHooks(d) && !ready {
		r.needs = append(r.needs, Fault{
			agents.OpenClaw, "OpenClaw's gateway hooks are off or may not name a session",
			"In " + config + `, set hooks.enabled and hooks.allowRequestSessionKey to true, and add "agent:" and "hook:" to hooks.allowedSessionKeyPrefixes. ` +
				"Anyone with hooks.token can then reach any session.",
		})
	}
	return r
}

func gatewayKeys() []string {
	return []string{"enabled", "token", "allowRequestSessionKey", "allowedSessionKeyPrefixes"}
}

// hasOwnHooks reports whether the user has decided anything about them. Others
// may hold their token, so setup does not widen what it allows.
func hasOwnHooks(d *document) bool {
	return slices.ContainsFunc(gatewayKeys(), func(key string) bool { return d.find(at{"hooks", key}) != nil })
}

func addGatewayHooks(d *document) {
	if hasOwnHooks(d) {
		return
	}
	d.set(at{"hooks", "enabled"}, true)
	d.set(at{"hooks", "token"}, tokenPrefix+rand.Text())
	d.set(at{"hooks", "allowRequestSessionKey"}, true)
	// OpenClaw insists on "hook:", which its own keys start with.
	d.set(at{"hooks", "allowedSessionKeyPrefixes"}, []string{"agent:", "hook:"})
}

func removeGatewayHooks(d *document) {
	if strings.HasPrefix(get[string](d, at{"hooks", "token"}), tokenPrefix) {
		for _, key := range slices.Backward(gatewayKeys()) {
			d.unset(at{"hooks", key})
		}
	}
}
