package apply

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// AnswerOf turns what came of an apply's HTTP request into an applier's answer.
func AnswerOf(reply request.Reply, err error) error {
	switch {
	case errors.Is(err, request.ErrUnanswered):
		return fmt.Errorf("%w, and %w", err, parts.ErrCutShort)
	case engine.IsFinal(err):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", parts.ErrAway, err)
	case reply.OK():
		return nil
	case reply.Status == http.StatusConflict, reply.Status == http.StatusPreconditionFailed:
		return Conflict(string(reply.Body))
	case reply.IsAway():
		return fmt.Errorf("%w: %w", parts.ErrAway, reply.Failure())
	case reply.Status == http.StatusGatewayTimeout:
		return fmt.Errorf("%s answered 504 Gateway Timeout, and %w", reply.Host, parts.ErrCutShort)
	}
	// It may have written, so it is not tried again.
	return task.Permanent(reply.Failure())
}

// Conflict returns parts.ErrConflict with the target's own words, if it gave any.
func Conflict(why string) error {
	if why = strings.TrimSpace(why); why == "" {
		return parts.ErrConflict
	}
	return fmt.Errorf("%w: %s", parts.ErrConflict, why)
}
