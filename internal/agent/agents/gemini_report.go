package agents

import (
	"bytes"
	"context"
)

func (gemini) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	policy, err := shot.write("../gemini-deny.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n")
	if err != nil {
		return "", err
	}
	// The user's hooks stay out of it, and the workflow does the retrying.
	if _, err := shot.write(".gemini/settings.json", `{"hooksConfig":{"enabled":false},"general":{"maxAttempts":1}}`); err != nil {
		return "", err
	}
	// Gemini CLI reads that file before it looks at --skip-trust.
	shot.env = shot.env.With("GEMINI_CLI_TRUST_WORKSPACE", "true")
	// It ignores --admin-policy where the system has policies of its own, so both are given.
	out, err := shot.ask(ctx, geminiLiteral(brief), "--skip-trust", "-o", "json", "-e", "none", "--allowed-mcp-server-names", "none",
		"--policy", policy, "--admin-policy", policy, "-p", "")
	type result struct {
		Response string
		Error    *struct {
			Message string
			Code    int
		}
	}
	// A failure comes last on stderr, after a stack trace.
	failure := out.Stderr[bytes.LastIndex(out.Stderr, []byte("\n{\n"))+1:]
	for _, r := range append(decodeAll[result](out.Stdout), decodeAll[result](failure)...) {
		if r.Error != nil {
			return "", modelError(Gemini.Title(), r.Error.Code, r.Error.Message)
		}
		if r.Response != "" {
			return r.Response, err
		}
	}
	return "", err
}
