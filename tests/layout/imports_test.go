// Package layout holds the packages to the import rules of docs/architecture.md.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/rouse/rouse"

// shared are the leaves that any internal package may use.
var shared = []string{"task", "envelope", "internal/output/secret", "internal/output/terminal", "internal/program", "internal/request", "internal/home", "internal/install", "internal/yamlfile", "internal/scope", "internal/inherit", "internal/cmdline", "internal/cause", "internal/keyed"}

var frontEnd = append([]string{"internal/api", "internal/client", "internal/agents", "internal/agents/setup", "internal/session"}, shared...)

// mayImport lists each package's direct imports within the module. "." is the root.
var mayImport = map[string][]string{
	"envelope":   {},
	"task":       {"envelope"},
	"activities": {"store", "task", "envelope", "internal/output/secret", "internal/output/terminal", "internal/cause"},
	"workflows":  {"activities", "task", "envelope"},
	".":          {"workflows", "activities", "store", "task", "envelope"},
	"local":      append([]string{".", "activities", "store", "internal/supervisor", "internal/workspace", "internal/dotenv"}, shared...),
	"adapters":   append([]string{".", "internal/notify", "internal/agents"}, shared...),

	"store":                       {"task", "envelope"},
	"store/storetest":             {"store", "task", "envelope"},
	"rousetest":                   {".", "activities", "store", "store/sqlite", "task", "envelope", "internal/api", "internal/cli", "internal/config", "internal/eval", "internal/program"},
	"store/postgres":              {"internal/sqlstore", "activities", "internal/keyed", "store", "task"},
	"store/postgres/postgrestest": {},
	"store/sqlite":                {"internal/sqlstore", "envelope"},
	"internal/sqlstore":           {"store", "task", "envelope", "internal/keyed"},

	"internal/keyed":           {},
	"internal/yamlfile":        {},
	"internal/scan":            {},
	"internal/output/terminal": {"internal/scan"},
	"internal/output/secret":   {"internal/output/terminal", "internal/scan"},
	"internal/dotenv":          {},
	"internal/scope":           {},
	"internal/handover":        {},
	"internal/inherit":         {},
	"internal/program":         {"task"},
	"internal/request":         {"task"},
	"internal/install":         {"internal/program"},
	"internal/cause":           {"internal/output/secret", "internal/output/terminal", "internal/scan"},
	"internal/cmdline":         {"internal/program"},
	"internal/home":            {"task", "envelope", "internal/program", "internal/inherit"},

	"internal/match":        {"internal/output/terminal"},
	"internal/supervisor":   append([]string{"internal/match"}, shared...),
	"internal/workspace":    shared,
	"internal/notify":       shared,
	"internal/agents":       shared,
	"internal/agents/setup": append([]string{"internal/agents"}, shared...),
	"internal/session":      append([]string{"internal/agents"}, shared...),
	"internal/config":       shared,
	"internal/embedded":     shared,
	"internal/metrics":      shared,
	"internal/web":          shared,

	"internal/api":    {"task", "envelope"},
	"internal/client": append([]string{"internal/handover", "internal/supervisor"}, frontEnd...),
	"internal/follow": append([]string{"internal/supervisor"}, frontEnd...),
	"internal/hook":   append([]string{"internal/follow"}, frontEnd...),
	"internal/mcp":    frontEnd,
	"internal/eval":   frontEnd,
	"internal/page":   frontEnd,
	"internal/doctor": frontEnd,
	"internal/cli":    append([]string{"internal/hook", "internal/mcp", "internal/eval", "internal/doctor", "internal/supervisor"}, frontEnd...),

	"internal/wake": append([]string{".", "activities", "internal/agents", "internal/session", "internal/config", "internal/notify"}, shared...),
	"internal/service": append([]string{
		".", "local", "activities", "store", "store/postgres", "internal/api", "internal/agents", "internal/config", "internal/notify",
	}, shared...),
	"internal/daemon": append([]string{
		".", "local", "internal/api", "internal/agents", "internal/config", "activities", "store", "store/sqlite", "internal/notify",
		"internal/session", "internal/match", "internal/supervisor", "internal/wake", "internal/service", "internal/handover",
	}, shared...),
}

// mayLinkTemporal lists the only packages that may depend on any Temporal code.
var mayLinkTemporal = []string{"rousetest", "activities", "store/postgres", "workflows", ".", "local", "adapters", "internal/wake", "internal/service", "internal/daemon", "internal/embedded", "internal/web", "internal/metrics", "worker"}

type pkg struct{ imports, deps []string }

func load(t *testing.T) map[string]pkg {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, module+"/...").Output()
	require.NoError(t, err)
	packages := map[string]pkg{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		if name, ours := local(fields[0]); ours && !strings.HasPrefix(name, "tests/") && !strings.HasPrefix(name, "examples/") {
			packages[name] = pkg{imports: strings.Fields(fields[1]), deps: strings.Fields(fields[2])}
		}
	}
	require.Contains(t, packages, "starter")
	return packages
}

func local(path string) (name string, ours bool) {
	if path == module {
		return ".", true
	}
	return strings.CutPrefix(path, module+"/")
}

func (p pkg) links(prefix string) bool {
	return slices.ContainsFunc(p.deps, func(dep string) bool { return strings.HasPrefix(dep, prefix) })
}

func TestImportRules(t *testing.T) {
	packages := load(t)
	for name, p := range packages {
		require.True(t, slices.Contains(mayLinkTemporal, name) || !p.links("go.temporal.io/"), "%s links Temporal", name)
		if name == "starter" || name == "worker" {
			continue
		}
		require.Contains(t, mayImport, name, "give the new package its rule")
		for _, path := range p.imports {
			if imported, ours := local(path); ours {
				require.Contains(t, mayImport[name], imported, "%s may not import %s", name, imported)
			}
		}
	}
	for _, public := range []string{".", "local", "adapters"} {
		for _, heavy := range []string{"go.temporal.io/server", "modernc.org/sqlite", "github.com/spf13/viper"} {
			require.False(t, packages[public].links(heavy), "%s links %s", public, heavy)
		}
	}
	require.False(t, packages["starter"].links("modernc.org/sqlite"))
	for _, name := range []string{"envelope", "workflows"} {
		for _, io := range []string{"os", "net", "net/http", "os/exec"} {
			require.NotContains(t, packages[name].imports, io, "%s does no I/O", name)
		}
	}
	for _, path := range packages["envelope"].imports {
		require.NotContains(t, path, ".", "envelope uses the standard library alone")
	}
}
