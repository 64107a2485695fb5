package install

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Names are what a package calls the starter on the PATH.
var Names = []string{"starter", "rouse"}

// launcherMark is in the script by which the npm packages and the wheel reach the starter.
const launcherMark = "# Rouse's launcher."

// Runs reports whether a bare word runs this very starter in a shell with env.
func (i Install) Runs(word string, env program.Env) bool {
	onPath, err := env.LookPath(word, "/")
	if err != nil {
		return false
	}
	resolved, _ := filepath.EvalSymlinks(onPath)
	return resolved == i.Starter()
}

// Command is how an agent calls the starter in a shell with env. The hook that
// lets it read its own tasks must know the program, so a launcher will not do.
func (i Install) Command(env program.Env) string {
	if lasting := i.Lasting(env); lasting.Build() != "" {
		i = lasting
	}
	return i.shortest(func(name string) bool { return i.Runs(name, env) })
}

// Typed is how a person calls this starter in a shell with env.
func (i Install) Typed(env program.Env) string {
	// npx adds to the PATH only for as long as its command runs.
	byNpx := env.Get("npm_command") == "exec"
	return i.shortest(func(name string) bool { return !byNpx && (i.Runs(name, env) || isLauncher(name, env)) })
}

func (i Install) shortest(works func(name string) bool) string {
	for _, name := range Names {
		if works(name) {
			return name
		}
	}
	return program.Quote(i.Starter())
}

func isLauncher(word string, env program.Env) bool {
	onPath, _ := env.LookPath(word, "/")
	file, err := os.Open(onPath)
	if err != nil {
		return false
	}
	defer file.Close()
	const opening = 256
	text, _ := io.ReadAll(io.LimitReader(file, opening))
	return bytes.Contains(text, []byte(launcherMark))
}
