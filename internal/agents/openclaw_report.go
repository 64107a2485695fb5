package agents

import (
	"context"
	"strings"
)

// `infer model run` is a bare model call. It takes its prompt only as an argument.
func (openClaw) report(ctx context.Context, shot oneShot, brief string) (string, error) {
	out, err := shot.ask(ctx, "", "infer", "model", "run", "--local", "--json", "--prompt="+brief)
	type result struct {
		Outputs []struct{ Text string }
		Error   struct{ Message string }
	}
	var parts []string
	for _, r := range decodeAll[result](out.Stdout) {
		if r.Error.Message != "" {
			return "", modelError(OpenClaw.Title(), 0, r.Error.Message)
		}
		for _, output := range r.Outputs {
			parts = append(parts, output.Text)
		}
	}
	return strings.Join(parts, "\n"), err
}
