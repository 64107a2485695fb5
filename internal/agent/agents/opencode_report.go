package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/titanous/json5"

	"github.com/rouse/rouse/task"
)

func (openCode) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	// The user's own inline config may name their provider, so ours is added to it.
	config := map[string]any{}
	if err := json5.Unmarshal([]byte(cmp.Or(shot.env.Get("OPENCODE_CONFIG_CONTENT"), "{}")), &config); err != nil || config == nil {
		return "", task.Permanent(errors.New("OPENCODE_CONFIG_CONTENT is not a JSON object: mend or unset it"))
	}
	config["share"] = "disabled"
	config["agent"] = json.RawMessage(fmt.Sprintf(`{"rouse-report":{"mode":"primary","prompt":%q,"permission":{"*":"deny"}}}`, reporterRole))
	inline, err := json.Marshal(config)
	if err != nil {
		return "", err
	}
	// An agent that OpenCode cannot find is replaced by one with every tool, so they are denied twice.
	shot.env = shot.env.With("OPENCODE_CONFIG_CONTENT", string(inline)).
		With("OPENCODE_PERMISSION", `{"*":"deny"}`).With("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
	out, err := shot.ask(ctx, brief, "run", "--pure", "--agent", "rouse-report", "--title", "Rouse report", "--format", "json")

	type event struct {
		Type  string
		Part  struct{ Text string }
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}
	var parts []string
	for _, e := range decodeAll[event](out.Stdout) {
		switch e.Type {
		case "error":
			return "", modelError(OpenCode.Title(), e.Error.Data.StatusCode, cmp.Or(e.Error.Data.Message, e.Error.Name))
		case "text":
			parts = append(parts, e.Part.Text)
		}
	}
	return strings.Join(parts, "\n"), err
}
