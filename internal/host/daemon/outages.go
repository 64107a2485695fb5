package daemon

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// outage is a channel's run of failures.
type outage struct {
	channel config.Channel
	// task is the last one whose notice failed. It leads to the config that has the channel.
	task  task.ID
	since time.Time
	cause string
}

func (n *notifier) track(channel config.Channel, id task.ID, s setting, err error) {
	name := channel.Name
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil {
		delete(n.failing, name)
		return
	}
	if n.failing == nil {
		n.failing = map[string]outage{}
	}
	current, known := n.failing[name]
	if !known {
		current.since = time.Now()
	}
	masker := secret.NewMasker(append(secret.InEnv(s.env), s.config.Secrets()...))
	current.cause = terminal.Line(masker.Clean(err.Error()), maxCauseBytes)
	current.channel, current.task = channel, id
	n.failing[name] = current
}

const maxCauseBytes = 200

// problems names each channel whose last send failed, unless it has since been changed or removed.
func (n *notifier) problems() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var problems []string
	for name, outage := range n.failing {
		if now, _ := n.setting(outage.task).config.Channel(name); !reflect.DeepEqual(now, outage.channel) {
			delete(n.failing, name)
			continue
		}
		problems = append(problems, fmt.Sprintf("Channel %s has been failing since %s: %s", name, outage.since.Format(time.DateTime), outage.cause))
	}
	slices.Sort(problems)
	return problems
}
