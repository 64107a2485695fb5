package setup

import (
	"path/filepath"

	"github.com/rouse/rouse/internal/agent/agents"
)

func (o Options) pi() recipe {
	return recipe{edits: []edit{o.plugin(filepath.Join(agents.Pi.ConfigDir(o.Env), "extensions", "rouse.js"), "socket.js", "pi.js")}}
}
