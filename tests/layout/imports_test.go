// Package layout holds the packages to the layers of docs/contribute/architecture.md.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/rouse/rouse"

// layers lists the folders from the bottom up. A package may import those in its own folder, and
// those in a lower layer. Two folders of one layer do not import each other. "." is the root.
var layers = [][]string{
	{"envelope"},
	{"task"},
	{"store", "internal/api", "internal/plumbing"},
	{"parts", "internal/output", "internal/sqlstore"},
	{"internal/engine", "internal/machine", "internal/notify", "store/sqlite", "store/postgres"},
	{"activities", "internal/app", "internal/config", "internal/local"},
	{"workflows", "internal/agent"},
	{"internal/control"},
	{"."},
	{"local", "adapters"},
	{"internal/front", "internal/host"},
	{"starter", "worker", "rousetest"},
}

// place returns the folder that a package belongs to, and that folder's layer.
func place(t *testing.T, name string) (folder string, layer int) {
	t.Helper()
	for i, folders := range layers {
		for _, candidate := range folders {
			if (name == candidate || strings.HasPrefix(name, candidate+"/")) && len(candidate) > len(folder) {
				folder, layer = candidate, i
			}
		}
	}
	require.NotEmpty(t, folder, "move %s into the folder of its layer", name)
	return folder, layer
}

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

func TestAPackageImportsOnlyLowerLayers(t *testing.T) {
	for name, p := range load(t) {
		folder, layer := place(t, name)
		for _, path := range p.imports {
			if imported, ours := local(path); ours {
				otherFolder, otherLayer := place(t, imported)
				require.True(t, otherFolder == folder || otherLayer < layer, "%s may not import %s", name, imported)
			}
		}
	}
}

func TestWhatEachProgramLinks(t *testing.T) {
	packages := load(t)
	for name, heavy := range map[string][]string{
		"starter":  {"go.temporal.io/", "modernc.org/sqlite"},
		".":        {"go.temporal.io/server", "modernc.org/sqlite", "github.com/spf13/viper"},
		"local":    {"go.temporal.io/server", "modernc.org/sqlite", "github.com/spf13/viper"},
		"adapters": {"go.temporal.io/server", "modernc.org/sqlite", "github.com/spf13/viper"},
	} {
		for _, prefix := range heavy {
			require.False(t, packages[name].links(prefix), "%s links %s", name, prefix)
		}
	}
	require.NotContains(t, packages["rousetest"].deps, module+"/internal/front/cli", "a host's tests need no command line")
	for _, name := range []string{"envelope", "workflows"} {
		for _, io := range []string{"os", "net", "net/http", "os/exec"} {
			require.NotContains(t, packages[name].imports, io, "%s does no I/O", name)
		}
	}
	for _, path := range packages["envelope"].imports {
		require.NotContains(t, path, ".", "envelope uses the standard library alone")
	}
}
