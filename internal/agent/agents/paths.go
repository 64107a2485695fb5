package agents

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/titanous/json5"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// ConfigDir is the folder of the agent's user-wide settings. It is relative,
// and so of no use, if env names no home.
func (n Name) ConfigDir(env program.Env) string {
	home := env.Get("HOME")
	switch n {
	case Claude:
		return cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	case Codex:
		return cmp.Or(env.Get("CODEX_HOME"), filepath.Join(home, ".codex"))
	case Gemini:
		return filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), home), ".gemini")
	case OpenCode:
		return filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	case OpenClaw:
		folder := ".openclaw"
		if profile := env.Get("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
			folder += "-" + profile
		}
		return cmp.Or(env.Get("OPENCLAW_STATE_DIR"), filepath.Join(cmp.Or(env.Get("OPENCLAW_HOME"), home), folder))
	case Copilot:
		return cmp.Or(env.Get("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	case Pi:
		return cmp.Or(env.Get("PI_CODING_AGENT_DIR"), filepath.Join(home, ".pi", "agent"))
	}
	return ""
}

// ConfigFile is the agent's main user-wide settings file, which may not exist.
func (n Name) ConfigFile(env program.Env) string {
	dir := n.ConfigDir(env)
	switch n {
	case Codex:
		return filepath.Join(dir, "config.toml")
	case OpenCode:
		commented := filepath.Join(dir, "opencode.jsonc")
		if _, err := os.Stat(commented); err == nil {
			return commented
		}
		return filepath.Join(dir, "opencode.json")
	case OpenClaw:
		return cmp.Or(env.Get("OPENCLAW_CONFIG_PATH"), filepath.Join(dir, "openclaw.json"))
	}
	return filepath.Join(dir, "settings.json")
}

// readSettings reads a JSON file that may have comments. A relative path is
// refused: it would let a project's files stand in for the user's.
func readSettings[T any](path string) (settings T, err error) {
	if !filepath.IsAbs(path) {
		return settings, os.ErrNotExist
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return settings, err
	}
	err = json5.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings)
	return settings, err
}
