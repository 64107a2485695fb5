package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// passingVariables are those that a shell, a terminal, a prompt or a tracer changes by
// itself between two commands. One that is missing here only keeps an older run advisory.
var passingVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "RANDOM", "SECONDS", "PS1", "GPG_TTY",
	"TRACEPARENT", "TRACESTATE", "ATUIN_HISTORY_ID", "STARSHIP_SESSION_KEY", "DIRENV_WATCHES", "__MISE_SESSION",
}

// settingOf identifies the environment and the branch that a job starts with. It is a
// digest because the environment is deleted when its task is done. It is empty if git cannot tell the branch.
func settingOf(ctx context.Context, scope Scope) envelope.Digest {
	branch, err := Branch(ctx, scope.Dir, scope.Env)
	if err != nil && !errors.Is(err, task.ErrAbsent) {
		return ""
	}
	env := slices.DeleteFunc(slices.Sorted(slices.Values(scope.Env)), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(passingVariables, name)
	})
	return envelope.Sum(fmt.Appendf(nil, "%s %q", branch.Digest, env))
}
