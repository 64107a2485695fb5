package setup

import (
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCodexPassesOnWhatANoticeAndAWorkerNeed(t *testing.T) {
	const entry = "[mcp_servers.rouse]\ncommand = '/old/starter'\nargs = ['mcp']\n"
	for name, c := range map[string]struct {
		config string
		kept   []string
	}{
		"a new entry":                {"", nil},
		"an entry with no list":      {entry, nil},
		"an empty list":              {entry + "env_vars = []\n", nil},
		"the first release's list":   {entry + `env_vars = ["CODEX_HOME", "ROUSE_HOME", "ROUSE_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME"]` + "\n", nil},
		"a list that the user wrote": {entry + "env_vars = [ # mine\r\n  'MINE',\r\n]\r\n", []string{"MINE"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, o := home(t, map[string]string{".codex/config.toml": c.config})
			require.Empty(t, run(t, o).Refused)
			var config struct {
				Servers map[string]struct {
					Variables []string `toml:"env_vars"`
				} `toml:"mcp_servers"`
			}
			require.NoError(t, toml.Unmarshal([]byte(snapshot(t, dir)[".codex/config.toml"]), &config))
			assert.Subset(t, config.Servers["rouse"].Variables,
				append(c.kept, "ROUSE_HOME", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "WAYLAND_DISPLAY", "HTTPS_PROXY", "TEMPORAL_ADDRESS"))
			assert.Empty(t, run(t, o).Changes)
		})
	}
}
