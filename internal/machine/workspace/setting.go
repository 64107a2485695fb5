package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// passingVariables are those that a shell, a terminal, a prompt or a tracer changes by
// itself between two commands. One that is missing here only keeps an older run advisory.
var passingVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "RANDOM", "SECONDS", "PS1", "GPG_TTY",
	"TRACEPARENT", "TRACESTATE", "ATUIN_HISTORY_ID", "STARSHIP_SESSION_KEY", "DIRENV_WATCHES", "__MISE_SESSION",
}

// settingOf identifies the environment and the branches of the work trees that a job starts with.
// It is a digest because the environment is deleted when its task is done. It is empty if git cannot tell a branch.
func settingOf(ctx context.Context, env program.Env, parts []part) envelope.Digest {
	var branches []envelope.Digest
	for _, p := range parts {
		if !p.usesGit() {
			continue
		}
		branch, err := Branch(ctx, string(p.Root), env)
		if err != nil {
			return ""
		}
		branches = append(branches, branch.Digest)
	}
	lasting := slices.DeleteFunc(slices.Sorted(slices.Values(env)), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(passingVariables, name)
	})
	return envelope.Sum(fmt.Appendf(nil, "%s %q", branches, lasting))
}
