package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/task"
)

// notifier sends notices to the channels of the config as it is now.
type notifier struct {
	setting settingOf

	mu      sync.Mutex
	paced   map[screen]*notify.Paced
	failing map[string]outage
}

// screen tells apart the places where a person reads. Each has a pace of its own.
type screen struct {
	name, url, desktop string
	timeout            task.Duration
}

// Channels implements rouse.Notifier.
func (n *notifier) Channels(ctx context.Context, t task.Task) ([]string, error) {
	if isMinor(t) {
		return nil, nil
	}
	var names []string
	for _, channel := range channelsFor(ctx, n.setting(t.ID), t.Delivery.Notify) {
		if channel.When == config.Always || wentWrong(t) {
			names = append(names, channel.Name)
		}
	}
	return names, nil
}

// desktopLookup is how long the question "is there a desktop?" may take.
const desktopLookup = 500 * time.Millisecond

// channelsFor returns the channels that were picked, or all if none of them is in the config any more.
func channelsFor(ctx context.Context, s setting, picked []string) []config.Channel {
	ctx, cancel := context.WithTimeout(ctx, desktopLookup)
	defer cancel()
	all := slices.DeleteFunc(slices.Clone(s.config.Notify), func(c config.Channel) bool {
		return c.Implied && !notify.Desktop{Env: s.env}.Present(ctx)
	})
	chosen := slices.DeleteFunc(slices.Clone(all), func(c config.Channel) bool { return !slices.Contains(picked, c.Name) })
	if len(chosen) == 0 && !slices.Contains(picked, task.Inbox) {
		return all
	}
	return chosen
}

// wentWrong is what `when: failure` means: the job failed, or something after it did.
func wentWrong(t task.Task) bool {
	failedNews := []task.NoticeKind{task.NoticeWakeFailed, task.NoticeReportFailed, task.NoticeTerminated}
	return t.Outcome == nil || t.Outcome.Kind != task.Succeeded ||
		(t.ApplyRan() && t.Apply.State != task.ApplyApplied) || (t.Wake != nil && t.Wake.State == task.WakeFailed) ||
		slices.ContainsFunc(t.Notices, func(issued task.Issued) bool { return slices.Contains(failedNews, issued.Kind) })
}

// Notify implements rouse.Notifier.
func (n *notifier) Notify(ctx context.Context, name string, notice task.Notice) error {
	setting := n.setting(notice.Task.ID)
	channel, ok := setting.config.Channel(name)
	if !ok {
		return task.Permanent(fmt.Errorf("the channel is no longer in %s", setting.config.Path))
	}
	err := n.send(ctx, channel, setting, notice)
	n.track(channel, notice.Task.ID, setting, err)
	return err
}

func (n *notifier) send(ctx context.Context, channel config.Channel, s setting, notice task.Notice) error {
	opened := open(channel, s)
	if paced, ok := opened.(*notify.Paced); ok {
		key := screen{name: channel.Name, url: channel.URL, timeout: channel.Timeout}
		if channel.Desktop {
			key.desktop = notify.Desktop{Env: s.env}.Address()
		}
		return n.shared(key, paced).Send(ctx, notice)
	}
	ctx, cancel := context.WithTimeout(ctx, channel.Timeout.Std())
	defer cancel()
	return opened.Send(ctx, notice)
}

// shared returns the first sender that was opened for a screen, so that it sees the whole of a burst.
func (n *notifier) shared(key screen, fresh *notify.Paced) *notify.Paced {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.paced == nil {
		n.paced = map[screen]*notify.Paced{}
	}
	if n.paced[key] == nil {
		n.paced[key] = fresh
	}
	return n.paced[key]
}

func open(channel config.Channel, s setting) notify.Channel {
	switch {
	case channel.Command != nil:
		return notify.Command{Argv: channel.Command, Dir: s.helperDir(), Env: s.helperEnv()}
	case channel.Webhook != "":
		return notify.Webhook{URL: channel.Webhook, Secret: channel.Secret}
	case channel.URL != "":
		return notify.NewPaced(notify.URL(channel.URL), channel.Timeout.Std())
	default:
		return notify.NewPaced(notify.Desktop{Env: s.env}, channel.Timeout.Std())
	}
}
