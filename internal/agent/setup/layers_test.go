package setup

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
)

func claudeOfVersion(version string) string {
	return "#!/bin/sh\necho '" + version + " (Claude Code)'\n"
}

func TestClaudeGetsOnlyTheEventsThatItKnows(t *testing.T) {
	for version, missing := range map[string][]string{
		"2.1.118": nil,
		"2.1.78":  {"PostToolBatch"},
		"2.1.77":  {"PostToolBatch", "StopFailure"},
		"2.0.55":  {"PostToolBatch", "StopFailure", "PostToolUseFailure"},
		"1.0.61":  {"PostToolBatch", "StopFailure", "PostToolUseFailure", "SessionEnd", "SessionStart"},
		"broken":  {"PostToolBatch", "StopFailure", "PostToolUseFailure"},
	} {
		dir, o := home(t, map[string]string{"bin/claude": claudeOfVersion(version)})
		o.Agents = []agents.Name{agents.Claude}
		said := strings.Join(run(t, o).Manual, "\n")
		written := get[map[string]any](peek(filepath.Join(dir, ".claude/settings.json")), at{"hooks"})
		assert.ElementsMatch(t, slices.Collect(maps.Keys(claudeEvents)), slices.AppendSeq(missing, maps.Keys(written)), version)
		for _, event := range missing {
			assert.Contains(t, said, event, version)
		}
		assert.Empty(t, run(t, o).Changes, version)
	}
}

func TestAnEventIsTakenOutOnlyForAVersionThatIsKnown(t *testing.T) {
	const ours = `{"hooks":{"StopFailure":[{"hooks":[{"command":"starter hook --agent claude"}]}]}}`
	for version, kept := range map[string]bool{"2.1.77": false, "broken": true} {
		dir, o := home(t, map[string]string{"bin/claude": claudeOfVersion(version), ".claude/settings.json": ours})
		run(t, o)
		assert.Equal(t, kept, strings.Contains(snapshot(t, dir)[".claude/settings.json"], "StopFailure"), version)
	}
}

func TestSettingsOfAProjectOrAnAdministratorThatTurnHooksOffAreFound(t *testing.T) {
	const off = `{"disableAllHooks": true}`
	managed := "root" + Options{}.systemDir("/etc/claude-code", "/Library/Application Support/ClaudeCode")
	problems := func(files map[string]string) string {
		files["repo/.git/HEAD"] = ""
		dir, o := home(t, files)
		o.Dir, o.root = filepath.Join(dir, "repo", "sub"), filepath.Join(dir, "root")
		plan, err := NewPlan(o)
		require.NoError(t, err)
		return fmt.Sprint(plan.needs)
	}
	for file, text := range map[string]string{
		"repo/.claude/settings.json":             "\ufeff" + off + "\r\n",
		"repo/sub/.claude/settings.local.json":   `{"permissions": {"deny": ["Bash(starter:*)"]}}`,
		managed + "/managed-settings.json":       `{"allowManagedHooksOnly": true}`,
		managed + "/managed-settings.d/10.json":  `{"strictPluginOnlyCustomization": ["hooks"]}`,
		managed + "/managed-settings.d/off.json": off,
		"repo/.gemini/settings.json":             `{"hooksConfig": {"enabled": false}}`,
		"repo/.codex/config.toml":                "[features]\nhooks = false\n",
		"root/etc/codex/requirements.toml":       "allow_managed_hooks_only = true\n",
	} {
		assert.Contains(t, problems(map[string]string{file: text}), file)
	}
	assert.Equal(t, "[]", problems(map[string]string{".claude/settings.json": off, "repo/.claude/settings.json": `{"disableAllHooks": false}`}))
}
