package agents

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// `infer model run` would be a bare model call, but it takes its prompt only as an
// argument, which other users can list. So this is an agent's turn with every tool denied.
func (openClaw) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	settings := map[string]any{
		"tools":   map[string]any{"deny": []string{"*"}},
		"plugins": map[string]any{"entries": map[string]any{"rouse": map[string]any{"enabled": false}}},
	}
	// The user's own settings name their model, so ours are laid over them.
	own := OpenClaw.ConfigFile(shot.env)
	if _, err := os.Stat(own); !errors.Is(err, fs.ErrNotExist) {
		settings["$include"] = own
		roots := append(filepath.SplitList(shot.env.Get("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(own))
		shot.env = shot.env.With("OPENCLAW_INCLUDE_ROOTS", strings.Join(roots, string(filepath.ListSeparator)))
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return "", err
	}
	config, err := shot.write("../openclaw-report.json", string(data))
	if err != nil {
		return "", err
	}
	out, err := shot.ask(ctx, brief, "agent", "exec", "--message-file=-", "--json", "--code-mode=direct", "--config="+config)
	type result struct {
		Final string
		Error struct{ Message string }
	}
	for _, r := range decodeAll[result](out.Stdout) {
		if r.Error.Message != "" {
			return "", modelError(OpenClaw.Title(), 0, r.Error.Message)
		}
		if r.Final != "" {
			return r.Final, err
		}
	}
	return "", err
}
