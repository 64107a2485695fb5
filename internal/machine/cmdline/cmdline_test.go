package cmdline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPatterns(t *testing.T) {
	for pattern, lines := range map[Pattern]map[string]bool{
		"go test *":      {"go test": true, "go test -v ./...": true, "/bin/go test": true, "go testify": false, "go": false, "cargo test": false},
		"go test":        {"go test": true, "env A=1 go test": true, "go test x": false},
		"./check*":       {"./check": true, "./check.sh -v": true, "check": false},
		"* --check *":    {"a --check": true, "a b --check c": true, "a --checked": false, "a x--check": false},
		"make -* test":   {"make test": true, "make -j4 -s test": true, "make -s lint test": false},
		"uv run pytest*": {"uv run pytest": true, "pytest": false},
		"sh -c *":        {"sh -c true": true},
		"*":              {"anything at all": true},
	} {
		for line, want := range lines {
			assert.Equal(t, want, pattern.Matches(Read(strings.Fields(line), false, "/work")), "%s: %s", pattern, line)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`cd a && env -u X npx -p y sh -c "go test $(x) >'a b'" | tee -a ../c`, "* -* x*")
	f.Add("timeout -k", "")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, line, pattern string) {
		for _, c := range Read([]string{line}, true, dir).All() {
			Pattern(pattern).Matches(c)
			c.Targets()
			for _, file := range append(c.FilesNamedBy([]string{"-o"}), c.Files...) {
				require.True(t, filepath.IsAbs(file), file)
			}
		}
	})
}
