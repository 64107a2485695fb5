package cmdline

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/regular"
)

const maxFileBytes = 1 << 20

var (
	packageManagers = []string{"npm", "pnpm", "yarn", "bun"}
	// ownCommands win over a script of the same name.
	ownCommands = []string{"install", "i", "ci", "add", "remove", "update", "up", "upgrade", "publish", "pack", "version"}
	// elsewhere are the options that pick another package's script.
	elsewhere = []string{"-w", "-ws", "--workspace", "--workspaces", "--prefix", "-r", "--recursive", "--filter", "-F", "-C", "--dir", "--cwd"}
)

// scriptLines returns the shell lines that a command such as npm test runs, and where.
func scriptLines(words []string, dir string) (lines []string, packageDir string) {
	name, args, ok := scriptCall(words)
	if !ok {
		return nil, ""
	}
	data, packageDir := readManifest(dir)
	var manifest struct{ Scripts map[string]string }
	if json.Unmarshal(data, &manifest) != nil || manifest.Scripts[name] == "" {
		return nil, ""
	}
	script := []string{manifest.Scripts[name]}
	for _, arg := range args {
		script = append(script, program.Quote(arg))
	}
	lines = []string{manifest.Scripts["pre"+name], strings.Join(script, " "), manifest.Scripts["post"+name]}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), packageDir
}

// scriptCall returns the script that a package manager is asked for, and the arguments that it passes on.
func scriptCall(words []string) (name string, args []string, ok bool) {
	if len(words) < 2 || !slices.Contains(packageManagers, words[0]) {
		return "", nil, false
	}
	manager, own := words[0], words[1:]
	if at := slices.Index(own, "--"); at >= 0 {
		own, args = own[:at], own[at+1:]
	}
	own = slices.DeleteFunc(slices.Clone(own), func(word string) bool { return word == "-s" || word == "--silent" })
	picksAnother := func(word string) bool {
		option, _, _ := strings.Cut(word, "=")
		return slices.Contains(elsewhere, option)
	}
	switch {
	case len(own) == 0 || slices.ContainsFunc(own, picksAnother):
		return "", nil, false
	case (own[0] == "run" || own[0] == "run-script") && len(own) > 1:
		own = own[1:]
	case manager != "bun" && (own[0] == "test" || own[0] == "t"):
		own[0] = "test"
	case manager == "npm" || manager == "bun" || slices.Contains(ownCommands, own[0]):
		return "", nil, false
	}
	for _, word := range slices.Backward(own[1:]) {
		// npm keeps the options before a -- for itself.
		if manager != "npm" || !strings.HasPrefix(word, "-") {
			args = append([]string{word}, args...)
		}
	}
	return own[0], args, true
}

func isInstalled(name, dir string) bool {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, "node_modules/.bin", name)); err == nil {
			return true
		}
	}
	return false
}

// readManifest reads the package.json that is in dir, or else in the nearest directory above.
func readManifest(dir string) (data []byte, foundIn string) {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if data, err := regular.Read(filepath.Join(dir, "package.json"), maxFileBytes); err == nil {
			return bytes.TrimPrefix(data, []byte("\ufeff")), dir
		}
	}
	return nil, ""
}
