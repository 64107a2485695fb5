package setup

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/machine/install"
)

// serverVariables are the variables that Codex must pass to the MCP server, whose
// environment it otherwise clears. The server may start the worker, and a job's
// desktop notice goes where the server's environment says.
var serverVariables = slices.Concat(
	[]string{"CODEX_HOME", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_CONNECTION"},
	install.WorkerVariables,
	// Codex takes no pattern, so Temporal's are named one by one.
	[]string{
		"TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE", "TEMPORAL_API_KEY", "TEMPORAL_PROFILE", "TEMPORAL_CONFIG_FILE",
		"TEMPORAL_TLS", "TEMPORAL_TLS_SERVER_NAME", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION",
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH", "TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH",
		"TEMPORAL_TLS_SERVER_CA_CERT_DATA", "TEMPORAL_TLS_CLIENT_CERT_DATA", "TEMPORAL_TLS_CLIENT_KEY_DATA",
	},
)

var variablesKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*env_vars\s*=\s*\[`) })

func variablesLine(names []string) string { return "env_vars = [" + quoteAll(names) + "]" }

func quoteAll(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

// addVariables puts the names that our entry lacks at the start of its list, so
// that those which the user added stay, however the list is laid out.
func addVariables(old string, settings tomlTable) string {
	ours, _ := servers(settings)["rouse"].(tomlTable)
	listed, hasList := ours["env_vars"].([]any)
	missing := slices.DeleteFunc(slices.Clone(serverVariables), func(name string) bool { return slices.Contains(listed, any(name)) })
	if len(missing) == 0 {
		return old
	}
	lines := slices.Collect(strings.Lines(old))
	for i, inside := range inServerTable(lines) {
		switch opening := variablesKey().FindString(lines[i]); {
		case !inside:
			continue
		case !hasList:
			lines[i] = strings.TrimSuffix(lines[i], "\n") + "\n" + variablesLine(missing) + "\n"
		case opening != "":
			lines[i] = opening + quoteAll(missing) + ", " + lines[i][len(opening):]
		default:
			continue
		}
		break
	}
	return strings.Join(lines, "")
}
