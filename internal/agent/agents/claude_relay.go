package agents

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/wait"
)

const (
	// relayCheck is how often a waiting hook looks whether its session is still there.
	relayCheck = 2 * time.Second
	// relayLinger keeps the hook alive while Claude Code checks that the post
	// came from its own child. It holds a post whose sender has gone.
	relayLinger = 5 * time.Second
)

// HasRelay reports whether the event leaves a session idle that its background hook can wake.
func (e Event) HasRelay(env program.Env) bool {
	c := e.Caller(env)
	opens := e.Kind == Start && (e.Source == "resume" || e.Source == "fork") && !c.Headless
	return c.Agent == Claude && c.Socket != "" && (e.Kind == TurnEnd || e.Kind == TurnFailed || opens)
}

// Relay is the work of `hook --wait`, Claude Code's background hook, whose
// posts are trusted in every permission mode. It calls next, which should block
// while the session has open tasks, and posts the text that next returns, if
// any. Claude Code leaves such a hook running when it quits, so next's context
// ends once the session is closed or replaced. Relay returns some seconds after
// a post: by then the next turn may have ended, so hold no lock beyond next.
func (e Event) Relay(ctx context.Context, env program.Env, next func(context.Context) (string, error)) error {
	c := e.Caller(env)
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for wait.Sleep(watched, relayCheck) {
			if err := c.Status(ctx, env).absence(); err != nil {
				stop(err)
			}
		}
	}()
	text, err := next(watched)
	switch {
	case watched.Err() != nil:
		return context.Cause(watched)
	case err != nil || text == "":
		return err
	}
	if err := c.Status(ctx, env).absence(); err != nil {
		return err
	}
	if err := postToClaude(ctx, c, text); err != nil {
		return err
	}
	wait.Sleep(ctx, relayLinger)
	return nil
}
