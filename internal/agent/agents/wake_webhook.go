package agents

import (
	"context"
	"encoding/json"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Poster sends one signed message, and returns the body of a good reply.
type Poster interface {
	Post(ctx context.Context, id string, body []byte) ([]byte, error)
}

// SendByWebhook posts the wake. A good reply is sent, and one whose last line
// says "acknowledged" is acknowledged.
func SendByWebhook(ctx context.Context, webhook Poster, wake Wake) (task.WakeState, error) {
	body, err := json.Marshal(wake)
	if err != nil {
		return task.WakeFailed, task.Permanent(err)
	}
	reply, err := webhook.Post(ctx, wake.ID, body)
	switch {
	case err != nil:
		return task.WakeFailed, err
	case program.LastLine(reply) == string(task.WakeAcknowledged):
		return task.WakeAcknowledged, nil
	}
	return task.WakeSent, nil
}
