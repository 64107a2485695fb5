package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
)

// Codex has no one switch for "no tools": features, MCP servers and the model's
// own catalog entry each bring some.
func (codex) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	catalog, err := codexCatalog(ctx, shot)
	if err != nil {
		return "", err
	}
	settings, err := codexServersOff(ctx, shot)
	if err != nil {
		return "", err
	}
	settings = append(settings, "model_catalog_json="+strconv.Quote(catalog),
		"approval_policy=never", "web_search=disabled", "agents.enabled=false", "notify=[]")
	// Unlike --disable, a setting for a feature that this version lacks is no error.
	for _, feature := range []string{
		"shell_tool", "unified_exec", "view_image", "multi_agent", "multi_agent_v2", "goals", "apps", "plugins", "hooks", "sleep_tool",
		"image_generation", "tool_suggest", "browser_use", "computer_use", "code_mode", "code_mode_only", "memories",
		"shell_snapshot", "unbounded_connection_retries",
	} {
		settings = append(settings, "features."+feature+"=false")
	}
	args := []string{"exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "--json"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	out, err := shot.ask(ctx, brief, args...)

	type event struct {
		Type  string
		Item  struct{ Type, Text string }
		Error struct{ Message string }
	}
	var report string
	for _, e := range decodeAll[event](out.Stdout) {
		if e.Type == "turn.failed" {
			return "", modelError(Codex.Title(), 0, e.Error.Message)
		}
		if e.Type == "item.completed" && e.Item.Type == "agent_message" {
			report = e.Item.Text
		}
	}
	return report, err
}

// codexCatalog writes a copy of the model catalog in which no model brings tools.
func codexCatalog(ctx context.Context, shot oneShot) (path string, err error) {
	out, err := shot.run(ctx, "", "debug", "models")
	if err != nil {
		return "", err
	}
	var catalog struct {
		Models []map[string]json.RawMessage `json:"models"`
	}
	if err := json.Unmarshal(out.Stdout, &catalog); err != nil {
		return "", fmt.Errorf("cannot read Codex's model catalog: %w", err)
	}
	for _, model := range catalog.Models {
		for key, off := range map[string]string{
			"tool_mode": "null", "apply_patch_tool_type": "null", "multi_agent_version": "null",
			"experimental_supported_tools": "[]", "supports_search_tool": "false",
		} {
			model[key] = json.RawMessage(off)
		}
	}
	data, err := json.Marshal(catalog)
	if err != nil {
		return "", err
	}
	return shot.write("../codex-models.json", string(data))
}

// codexServersOff gives the settings that turn the user's MCP servers off.
// Ignoring their whole config would lose their model provider too.
func codexServersOff(ctx context.Context, shot oneShot) (settings []string, err error) {
	out, err := shot.run(ctx, "", "mcp", "list", "--json", "-c", "features.plugins=false", "-c", "features.apps=false")
	if err != nil {
		return nil, err
	}
	var servers []struct{ Name string }
	if err := json.Unmarshal(out.Stdout, &servers); err != nil {
		return nil, fmt.Errorf("cannot read Codex's list of MCP servers: %w", err)
	}
	for _, server := range servers {
		settings = append(settings, "mcp_servers."+server.Name+".enabled=false")
	}
	return settings, nil
}
