// Package docs keeps the manual true to the product.
package docs

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/cli"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestMain(m *testing.M) { rig.Main(m) }

func read(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root(), page))
	require.NoError(t, err)
	return string(text)
}

func blocks(text, language string) []string {
	var found []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestCommandReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is made from the commands' own help by `make generate`. Every command takes `--json`.\n" +
		"Results go to stdout, and remarks to stderr. An ID may be shortened to any unique prefix.\n" +
		"`starter completion --help` tells how to set up completion in your shell.\n")
	var describe func(*cobra.Command)
	describe = func(command *cobra.Command) {
		help := command.Short + ".\n"
		if command.Long != "" {
			help = command.Long + "\n"
		}
		if flags := command.LocalNonPersistentFlags().FlagUsages(); flags != "" {
			help += "\nFlags:\n" + flags
		}
		if command.Example != "" {
			help += "\nExamples:\n" + command.Example + "\n"
		}
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n\n%s```\n", command.CommandPath(), command.UseLine(), help)
		for _, child := range command.Commands() {
			describe(child)
		}
	}
	describe(cli.Commands())
	if *update {
		require.NoError(t, os.WriteFile(filepath.Join(rig.Root(), "docs/commands.md"), []byte(page.String()), 0o644))
	}
	require.Equal(t, page.String(), read(t, "docs/commands.md"), "run make generate")
}

func TestReadmeRunsATaskToItsNotice(t *testing.T) {
	build, run, found := strings.Cut(blocks(read(t, "README.md"), "sh")[0], " && ")
	require.True(t, found)
	require.Equal(t, "CGO_ENABLED=0 go build -o bin/ ./starter ./worker", build, "the rig stands in for this build")
	h := rig.New(t)
	h.WriteConfig("")
	h.Repo(map[string]string{".gitignore": "/bin"})
	require.NoError(t, os.Symlink(rig.Bin, filepath.Join(h.Work, "bin")))
	require.Regexp(t, `(?s)^succeeded \(exit 0\): git log -1 --oneline \[applicable\].*\n[0-9a-f]{7} start\n`, h.Shell(run))
}

func TestReadmeShowsARealNotice(t *testing.T) {
	shown := blocks(read(t, "README.md"), "text")[0]
	h := rig.New(t)
	h.Repo(map[string]string{"src/auth.go": "package src", "output": strings.Split(shown, "\n\n")[1]})
	latch := h.Latch()
	id := h.Run("--id", "k3f9a2xq", "--title", "go test ./...", "--shell", latch.Wait()+"; cat output; exit 1")
	h.Write("src/auth.go", "package src // edited")
	latch.Open()
	got := h.Notice(id, task.NoticeResult).Text
	require.Equal(t, shown, regexp.MustCompile(`ran \S+ ·`).ReplaceAllString(got, "ran 2s ·")+"\n")
}

func pages(t *testing.T) []string {
	t.Helper()
	names := []string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md"}
	entries, err := os.ReadDir(filepath.Join(rig.Root(), "docs"))
	require.NoError(t, err)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".md" {
			names = append(names, "docs/"+entry.Name())
		}
	}
	return names
}

func TestConfigExamplesParse(t *testing.T) {
	isConfig := regexp.MustCompile(`^(#.*\n)*(notify|report|wake|kinds|sources|fleet):`)
	parsed := 0
	for _, page := range pages(t) {
		for _, example := range blocks(read(t, page), "yaml") {
			if isConfig.MatchString(example) && !strings.Contains(example, "\nscenarios:") {
				_, err := config.Parse(page, []byte(example))
				require.NoError(t, err, example)
				parsed++
			}
		}
	}
	require.Greater(t, parsed, 2)
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range pages(t) {
		if name, inDocs := strings.CutPrefix(page, "docs/"); inDocs {
			require.Contains(t, read(t, "README.md"), "(docs/"+name+")", "the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			_, err := os.Stat(filepath.Join(rig.Root(), filepath.Dir(page), match[1]))
			require.NoError(t, err, page)
		}
	}
}
