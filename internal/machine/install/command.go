package install

import (
	"path/filepath"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// IsOnPath reports whether the bare word `starter` runs this starter in a shell with env.
func (i Install) IsOnPath(env program.Env) bool {
	onPath, err := env.LookPath("starter", "/")
	if err != nil {
		return false
	}
	resolved, _ := filepath.EvalSymlinks(onPath)
	return resolved == i.Starter()
}

// Command is the shortest way to call this starter in a shell with env.
func (i Install) Command(env program.Env) string {
	if i.IsOnPath(env) {
		return "starter"
	}
	return program.Quote(i.Starter())
}
