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
var shared = []string{"task", "envelope", "internal/output/secret", "internal/output/terminal", "internal/plumbing/program", "internal/plumbing/request", "internal/machine/home", "internal/machine/install", "internal/plumbing/yamlfile", "internal/machine/scope", "internal/machine/inherit", "internal/machine/cmdline", "internal/output/cause", "internal/plumbing/keyed"}

var frontEnd = append([]string{"internal/api", "internal/front/client", "internal/agent/agents", "internal/agent/setup", "internal/agent/session"}, shared...)

// mayImport lists each package's direct imports within the module. "." is the root.
var mayImport = map[string][]string{
	"envelope":   {},
	"task":       {"envelope"},
	"activities": {"store", "task", "envelope", "internal/output/secret", "internal/output/terminal", "internal/output/cause"},
	"workflows":  {"activities", "task", "envelope"},
	".":          {"workflows", "activities", "store", "task", "envelope"},
	"local":      append([]string{".", "activities", "store", "internal/machine/supervisor", "internal/machine/workspace", "internal/plumbing/dotenv"}, shared...),
	"adapters":   append([]string{".", "internal/notify", "internal/agent/agents"}, shared...),

	"store":                       {"task", "envelope"},
	"store/storetest":             {"store", "task", "envelope"},
	"rousetest":                   {".", "activities", "store", "store/sqlite", "task", "envelope", "internal/api", "internal/front/cli", "internal/config", "internal/front/eval", "internal/plumbing/program"},
	"store/postgres":              {"internal/sqlstore", "activities", "internal/plumbing/keyed", "store", "task"},
	"store/postgres/postgrestest": {},
	"store/sqlite":                {"internal/sqlstore", "envelope"},
	"internal/sqlstore":           {"store", "task", "envelope", "internal/plumbing/keyed"},

	"internal/plumbing/keyed":    {},
	"internal/plumbing/yamlfile": {},
	"internal/plumbing/scan":     {},
	"internal/output/terminal":   {"internal/plumbing/scan"},
	"internal/output/secret":     {"internal/output/terminal", "internal/plumbing/scan"},
	"internal/plumbing/dotenv":   {},
	"internal/machine/scope":     {},
	"internal/machine/handover":  {},
	"internal/machine/inherit":   {},
	"internal/plumbing/program":  {"task"},
	"internal/plumbing/request":  {"task"},
	"internal/machine/install":   {"internal/plumbing/program"},
	"internal/output/cause":      {"internal/output/secret", "internal/output/terminal", "internal/plumbing/scan"},
	"internal/machine/cmdline":   {"internal/plumbing/program"},
	"internal/machine/home":      {"task", "envelope", "internal/plumbing/program", "internal/machine/inherit"},

	"internal/output/match":       {"internal/output/terminal"},
	"internal/machine/supervisor": append([]string{"internal/output/match"}, shared...),
	"internal/machine/workspace":  shared,
	"internal/notify":             shared,
	"internal/agent/agents":       shared,
	"internal/agent/setup":        append([]string{"internal/agent/agents"}, shared...),
	"internal/agent/session":      append([]string{"internal/agent/agents"}, shared...),
	"internal/config":             shared,
	"internal/host/embedded":      shared,
	"internal/host/metrics":       shared,
	"internal/host/web":           shared,

	"internal/api":          {"task", "envelope"},
	"internal/front/client": append([]string{"internal/machine/handover", "internal/machine/supervisor"}, frontEnd...),
	"internal/front/follow": append([]string{"internal/machine/supervisor"}, frontEnd...),
	"internal/front/hook":   append([]string{"internal/front/follow"}, frontEnd...),
	"internal/front/mcp":    frontEnd,
	"internal/front/eval":   frontEnd,
	"internal/front/page":   frontEnd,
	"internal/front/doctor": frontEnd,
	"internal/front/cli":    append([]string{"internal/front/hook", "internal/front/mcp", "internal/front/eval", "internal/front/doctor", "internal/machine/supervisor"}, frontEnd...),

	"internal/agent/waker": append([]string{".", "activities", "internal/agent/agents", "internal/agent/session", "internal/config", "internal/notify"}, shared...),
	"internal/host/service": append([]string{
		".", "local", "activities", "store", "store/postgres", "internal/api", "internal/agent/agents", "internal/config", "internal/notify",
	}, shared...),
	"internal/host/daemon": append([]string{
		".", "local", "internal/api", "internal/agent/agents", "internal/config", "activities", "store", "store/sqlite", "internal/notify",
		"internal/agent/session", "internal/output/match", "internal/machine/supervisor", "internal/agent/waker", "internal/host/service", "internal/machine/handover",
	}, shared...),
}

// mayLinkTemporal lists the only packages that may depend on any Temporal code.
var mayLinkTemporal = []string{"rousetest", "activities", "store/postgres", "workflows", ".", "local", "adapters", "internal/agent/waker", "internal/host/service", "internal/host/daemon", "internal/host/embedded", "internal/host/web", "internal/host/metrics", "worker"}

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
