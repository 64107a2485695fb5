package adapters

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/task"
)

// Channel is one way to reach a person.
type Channel interface {
	// Send returns nil once the notice is delivered. An error is tried again,
	// unless it is marked with task.Permanent.
	Send(ctx context.Context, notice task.Notice) error
}

// URL returns a channel to the service that a URL names, such as
// "ntfy://ntfy.sh/my-topic". It turns a burst into a digest, so keep one for each URL.
func URL(address string) (Channel, error) {
	paced := notify.NewPaced(notify.URL(address), sendTimeout)
	return paced, paced.Check()
}

// Webhook returns a channel that posts each notice as JSON, signed as Standard
// Webhooks specifies. The secret is "whsec_" followed by base64.
func Webhook(address, secret string) (Channel, error) {
	webhook := notify.Webhook{URL: address, Secret: secret}
	return bounded{webhook, sendTimeout}, webhook.Check()
}

// NotifyCommand returns a channel that runs a program with each notice as JSON
// on stdin. Exit 0 means delivered.
func NotifyCommand(c Command) (Channel, error) {
	return bounded{notify.Command{Argv: c.Argv, Dir: c.Dir, Env: c.Env}, c.timeout(sendTimeout)}, c.check()
}

type bounded struct {
	channel Channel
	timeout time.Duration
}

func (b bounded) Send(ctx context.Context, notice task.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	return b.channel.Send(ctx, notice)
}

// Notifier is a rouse.Notifier made of channels, by name. A task hears on those
// that its Delivery.Notify names, or on all if it names none of them.
type Notifier map[string]Channel

// Channels implements rouse.Notifier.
func (n Notifier) Channels(_ context.Context, t task.Task) ([]string, error) {
	all := slices.Sorted(maps.Keys(n))
	picked := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !slices.Contains(t.Delivery.Notify, name) })
	if len(picked) == 0 {
		return all, nil
	}
	return picked, nil
}

// Notify implements rouse.Notifier.
func (n Notifier) Notify(ctx context.Context, name string, notice task.Notice) error {
	channel, ok := n[name]
	if !ok {
		// It is tried again, since another replica may have the channel.
		return fmt.Errorf("this worker has no channel %q", name)
	}
	return channel.Send(ctx, notice)
}
