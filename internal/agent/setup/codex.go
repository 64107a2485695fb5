package setup

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rouse/rouse/internal/agent/agents"
)

const (
	codexTrustStep = "Start Codex, and trust Rouse's hooks when it asks."
	serverTable    = "[mcp_servers.rouse]"
	// By default Codex keeps a thread for a minute after /new or after its
	// window closes, and runs a wake in it with nobody watching.
	unloadKey  = "thread_unload_delay_secs"
	unloadLine = unloadKey + " = 1 # " + signature + ", so that no wake runs in a thread that you have left.\n"
)

func (o Options) codexHooksFile() string {
	return filepath.Join(agents.Codex.ConfigDir(o.Env), "hooks.json")
}

func (o Options) codex() recipe {
	config := agents.Codex.ConfigFile(o.Env)
	table := fmt.Sprintf("%s\ncommand = %s\nargs = [\"mcp\"]\n%s\n", serverTable, quote(o.Starter), variablesLine(serverVariables))
	return recipe{
		edits: []edit{
			o.hooksEdit(agents.Codex, o.codexHooksFile(), hook{event: "SessionStart"}, hook{event: "UserPromptSubmit"},
				hook{event: "PostToolUse"}, hook{event: "Stop"}, hook{event: "SessionEnd"}),
			{path: config, what: mcpServer, add: checked(o.addServer(table), addVariables), remove: checked(removeServer), byHand: "add this:\n" + strings.TrimSpace(table)},
			{
				path: config, what: "a setting that lets go of a thread once it is left", add: checked(addUnloadDelay),
				remove: func(old string) (string, error) { return strings.Replace(old, unloadLine, "", 1), nil },
				byHand: "put " + unloadKey + " = 1 at the top",
			},
		},
		steps: []string{
			codexTrustStep, "Run `codex app-server daemon restart` when no Codex is at work, so that its daemon reads the changes.",
			"Codex's sandbox keeps `starter` from its worker. There, Codex sends jobs through the MCP server.",
		},
		needs: o.codexNeeds(),
	}
}

type tomlTable = map[string]any

// checked edits TOML as text, which keeps its comments, and after each change
// makes sure that no setting but ours has changed.
func checked(changes ...func(old string, settings tomlTable) string) func(string) (string, error) {
	return func(text string) (string, error) {
		for _, change := range changes {
			var before, after tomlTable
			if err := toml.Unmarshal([]byte(text), &before); err != nil {
				return "", fmt.Errorf("it is not TOML: %w", err)
			}
			old := text
			text = change(old, before)
			if text != old && (toml.Unmarshal([]byte(text), &after) != nil || !reflect.DeepEqual(withoutOurs(before), withoutOurs(after))) {
				return "", errors.New("its layout is one that setup cannot edit safely")
			}
		}
		return text, nil
	}
}

func servers(settings tomlTable) tomlTable {
	table, _ := settings["mcp_servers"].(tomlTable)
	return table
}

func withoutOurs(settings tomlTable) tomlTable {
	rest, others := tomlTable{}, tomlTable{}
	maps.Copy(rest, settings)
	maps.Copy(others, servers(settings))
	delete(others, "rouse")
	delete(rest, unloadKey)
	rest["mcp_servers"] = others
	return rest
}

func addUnloadDelay(old string, settings tomlTable) string {
	if _, set := settings[unloadKey]; set {
		return old
	}
	// A schema directive must stay on the first line.
	if first, rest, ok := strings.Cut(old, "\n"); ok && strings.HasPrefix(first, "#:") {
		return first + "\n" + unloadLine + rest
	}
	return unloadLine + old
}

func (o Options) addServer(table string) func(string, tomlTable) string {
	return func(old string, settings tomlTable) string {
		ours, _ := servers(settings)["rouse"].(tomlTable)
		if ours["command"] == o.Starter {
			return old
		}
		// Only the path is replaced, so what the user added to the entry stays.
		lines := slices.Collect(strings.Lines(old))
		for i, inside := range inServerTable(lines) {
			if key, _, _ := strings.Cut(lines[i], "="); inside && strings.TrimSpace(key) == "command" {
				lines[i] = "command = " + quote(o.Starter) + "\n"
				return strings.Join(lines, "")
			}
		}
		if old == "" {
			return table
		}
		return strings.TrimSuffix(old, "\n") + "\n\n" + table
	}
}

func removeServer(old string, _ tomlTable) string {
	lines := slices.Collect(strings.Lines(old))
	var kept []string
	for i, inside := range inServerTable(lines) {
		line := strings.TrimSpace(lines[i])
		switch last := len(kept) - 1; {
		case !inside || line == "" || line[0] == '#':
			kept = append(kept, lines[i])
		case line[0] == '[' && last >= 0 && kept[last] == "\n":
			kept = kept[:last]
		}
	}
	return strings.Join(kept, "")
}

// inServerTable says of each line whether it is in our table or one below it.
func inServerTable(lines []string) []bool {
	marks, inside := make([]bool, len(lines)), false
	for i, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inside = strings.HasPrefix(line, serverTable) || strings.HasPrefix(line, "[mcp_servers.rouse.")
		}
		marks[i] = inside
	}
	return marks
}
