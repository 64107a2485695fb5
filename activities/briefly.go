package activities

import (
	"context"
	"time"

	"github.com/rouse/rouse/task"
)

// A step that ends within these times needs no round trip through the server. Until then its workflow hears of no request, such as a cancel.
const (
	briefJob  = 250 * time.Millisecond
	briefSend = time.Second
)

// ExecuteBriefly is Execute for a local activity. It returns nil if the job goes on.
func (s *Steps) ExecuteBriefly(ctx context.Context, t task.Task) (*Executed, error) {
	ctx, cancel := context.WithTimeout(ctx, briefJob)
	defer cancel()
	executed, err := s.Execute(ctx, t)
	if err != nil {
		return nil, nil //nolint:nilerr,nilnil // Execute follows, and reports a failure that lasts.
	}
	return &executed, nil
}

// NotifyBriefly is Notify for a local activity. It reports false if the send goes on.
func (s *Steps) NotifyBriefly(ctx context.Context, d Delivery) (ended bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, briefSend)
	defer cancel()
	if err = s.Notify(ctx, d); err != nil && ctx.Err() != nil {
		return false, nil
	}
	return true, err
}
