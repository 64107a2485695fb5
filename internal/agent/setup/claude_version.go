package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// version is a major, a minor and a patch number.
type version [3]int

func (v version) before(other version) bool { return slices.Compare(v[:], other[:]) < 0 }

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// claudeEvents has the version from which Claude Code knows each event. An older one
// may skip the whole settings file for an event that it does not know, deny rules and all.
var claudeEvents = map[string]version{
	"PreToolUse": {1, 0, 38}, "PostToolUse": {1, 0, 38}, "Stop": {1, 0, 38}, "UserPromptSubmit": {1, 0, 54}, "SessionStart": {1, 0, 62},
	"SessionEnd": {1, 0, 85}, "PostToolUseFailure": {2, 0, 56}, "StopFailure": {2, 1, 78}, "PostToolBatch": {2, 1, 118},
}

// assumedClaude stands in for a version that cannot be read, as with a Claude Code that only an editor has.
var assumedClaude = version{2, 0, 0}

const versionPatience = 20 * time.Second

// claudeVersion asks the program on the PATH.
func (o Options) claudeVersion() (v version, known bool) {
	ctx, cancel := context.WithTimeout(context.Background(), versionPatience)
	defer cancel()
	out, err := program.Command{Argv: []string{string(agents.Claude), "--version"}, Dir: "/", Env: agents.Scrub(o.Env)}.Run(ctx)
	if err == nil {
		_, err = fmt.Sscanf(program.LastLine(out.Stdout), "%d.%d.%d", &v[0], &v[1], &v[2])
	}
	if err != nil {
		return assumedClaude, false
	}
	return v, true
}

// fitToClaude marks the hooks whose events the installed Claude Code does not know, and says what is left out.
func (o Options) fitToClaude(lists ...[]hook) (steps []string) {
	if o.Remove {
		return nil
	}
	installed, known := o.claudeVersion()
	var leftOut []string
	for _, hooks := range lists {
		for i, h := range hooks {
			if installed.before(claudeEvents[h.event]) {
				hooks[i].unknown, hooks[i].unsure = known, !known
				leftOut = append(leftOut, h.event)
			}
		}
	}
	const step = "%s, so no hook is added for %s, and Rouse knows less of turns that die. %s, and run `starter setup claude` again."
	switch leftOut = slices.Compact(leftOut); {
	case leftOut == nil:
		return nil
	case known:
		return []string{fmt.Sprintf(step, "Claude Code "+installed.String()+" is old", strings.Join(leftOut, ", "), "Update it")}
	}
	return []string{fmt.Sprintf(step, "`claude --version` gave no version", strings.Join(leftOut, ", "), "Put `claude` on the PATH")}
}
