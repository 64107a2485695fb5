package agents

import (
	"context"
	"slices"
)

func (claude) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	// The workflow does the retrying. Unlike --bare, --safe-mode keeps a subscription's login.
	shot.env = withoutAttachments(shot.env).With("CLAUDE_CODE_MAX_RETRIES", "0")
	out, err := shot.ask(ctx, brief, "-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands",
		"--no-session-persistence", "--output-format", "json", "--system-prompt", reporterRole)
	type result struct {
		Type, Result string
		IsError      bool   `json:"is_error"`
		Status       int    `json:"api_error_status"`
		StopReason   string `json:"stop_reason"`
	}
	results := decodeAll[result](out.Stdout)
	if len(results) == 0 {
		// With "verbose" in its settings it prints every message, in an array.
		results = slices.Concat(decodeAll[[]result](out.Stdout)...)
	}
	for _, r := range results {
		switch {
		case r.Type != "result":
		case r.StopReason == "refusal":
			return "", errRefusal()
		case r.IsError:
			return "", modelError(Claude.Title(), r.Status, r.Result)
		default:
			return r.Result, err
		}
	}
	return "", err
}
