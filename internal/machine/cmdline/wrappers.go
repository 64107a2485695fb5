package cmdline

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// wrapper is a program that runs the command that follows its own arguments.
type wrapper struct {
	// valued are its options that take the next word. An option that is missing
	// here makes its value pass for the program, which then matches no kind.
	valued []string
	// operands is how many other words come before the command.
	operands int
}

var (
	npx = wrapper{valued: []string{"-p", "--package"}}
	uv  = wrapper{valued: []string{"--with", "--with-editable", "--with-requirements", "--from", "--extra", "--group", "--package", "-p", "--python", "--project", "--env-file"}}
	// istanbul is nyc and c8.
	istanbul = wrapper{valued: []string{"-r", "--reporter", "-x", "--exclude", "-n", "--include"}}

	wrappers = map[string]wrapper{
		"env": {valued: []string{"-u"}}, "cross-env": {}, "exec": {}, "time": {}, "nohup": {}, "stdbuf": {}, "xvfb-run": {}, "caffeinate": {},
		"nice": {valued: []string{"-n"}}, "timeout": {valued: []string{"-k", "-s"}, operands: 1},
		"npx": npx, "pnpx": npx, "bunx": npx, "npm exec": npx, "pnpm exec": npx, "pnpm dlx": npx, "yarn exec": npx, "yarn dlx": npx, "bun x": npx,
		"nyc": istanbul, "c8": istanbul,
		"uv run": uv, "uvx": uv, "poetry run": {}, "pdm run": {}, "pipenv run": {}, "pipx run": {}, "coverage run": {},
		"go tool": {},
	}

	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*=`) })
	versioned  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(python|pip|clang-format)-?[0-9.]+$`) })
)

// withPlainName drops a program's directory, its version and Cargo's choice of toolchain.
func withPlainName(words []string) []string {
	name, _, _ := strings.Cut(filepath.Base(words[0]), "@")
	name, args := versioned().ReplaceAllString(name, "$1"), words[1:]
	if name == "cargo" && len(args) > 0 && strings.HasPrefix(args[0], "+") {
		args = args[1:]
	}
	return append([]string{name}, args...)
}

// unwrap returns the command that a wrapper runs, or nil if this is none.
func unwrap(words []string, dir string) []string {
	if len(words) < 2 {
		return nil
	}
	if w, ok := wrappers[words[0]+" "+words[1]]; ok {
		return w.command(words[2:])
	}
	if w, ok := wrappers[words[0]]; ok {
		return w.command(words[1:])
	}
	switch words[0] {
	case "python":
		if at := slices.Index(words, "-m"); at > 0 && len(wrapper{valued: []string{"-W", "-X"}}.command(words[1:at])) == 0 {
			return words[at+1:]
		}
	case "pnpm", "yarn":
		// These run a package's program when no script or command of theirs has the name.
		if lines, _ := scriptLines(words, dir); lines == nil && isInstalled(words[1], dir) {
			return words[1:]
		}
	}
	return nil
}

func (w wrapper) command(args []string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || assignment().MatchString(args[0])) {
		if slices.Contains(w.valued, args[0]) {
			args = args[1:]
		}
		args = args[min(1, len(args)):]
	}
	return args[min(w.operands, len(args)):]
}
