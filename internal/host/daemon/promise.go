package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/host/service"
	"github.com/rouse/rouse/task"
)

// promise says who will hear of a task and how, and what stands in the way.
func (d *Daemon) promise(ctx context.Context, t task.Task) api.Dispatched {
	reply := api.Dispatched{Task: t, Remarks: d.notifier.problems()}
	setting := d.setting(t.ID)
	agent := setting.agent()
	tell := func(format string, args ...any) { reply.Told = append(reply.Told, fmt.Sprintf(format, args...)) }

	if t.Session != "" || agent.Agent != "" {
		tell("%s", d.wakePromise(t, setting, agent))
	}
	var always, onFailure []string
	for _, channel := range channelsFor(ctx, setting, t.Delivery.Notify) {
		if channel.When == config.Always {
			always = append(always, channel.Name)
		} else {
			onFailure = append(onFailure, channel.Name)
		}
	}
	if len(always) > 0 {
		tell("The notice goes to: %s, and the inbox.", strings.Join(always, ", "))
	}
	if len(onFailure) > 0 {
		tell("If it fails, the notice goes to: %s.", strings.Join(onFailure, ", "))
	}
	reply.Pushed = t.Delivery.Wake || len(always) > 0
	switch {
	case len(always) > 0:
	case t.Delivery.Wake:
		tell("The notice goes to the inbox.")
	case len(onFailure) > 0:
		tell("If it succeeds, nothing will push the result to anyone: it waits in the inbox. Get it with `starter wait %s`.", t.ID)
	default:
		tell("Nothing will push the result to anyone: it waits in the inbox. Get it with `starter wait %s`, or add a channel under notify in %s.", t.ID, setting.config.Path)
	}
	if t.Delivery.Report {
		if _, who, err := chooseReporter(setting, agent.Agent); err != nil {
			reply.Remarks = append(reply.Remarks, "The report will fail: "+err.Error())
		} else {
			tell("A report follows, from %s.", who)
		}
	}
	reply.Remarks = slices.Concat(reply.Remarks, setting.config.AboutKind(t.Spec), refreshRemarks(t), d.warnings(t, setting), d.fleetRemarks(ctx, t))
	if t.Outcome == nil {
		for _, older := range gate.WouldOvertake(ctx, d.engine, t) {
			reply.Remarks = append(reply.Remarks, fmt.Sprintf("Once it passes or fails, it overtakes task %s, which is the same check on older files.", older))
		}
	}
	return reply
}

func (d *Daemon) wakePromise(t task.Task, s setting, agent agents.Caller) string {
	if t.Session == "" {
		return agent.Route(s.env).Text
	}
	state, _ := d.sessions.Get(t.Session)
	switch route := d.route(s, state.Agent).Describe(); {
	case route.Live && !t.Delivery.Wake:
		return "The session will not be woken, as asked."
	case !route.Live && t.Delivery.Wake:
		return "The session will be continued headless if it has closed by then. While it is open: " + route.Text
	default:
		return route.Text
	}
}

// warnings tells now what would otherwise surprise at the end.
func (d *Daemon) warnings(t task.Task, s setting) []string {
	warnings := service.Warnings(t)
	if limit := s.config.Parallel; t.Waits && limit > 0 && d.Load().Jobs > limit {
		warnings = append(warnings, fmt.Sprintf("It is queued: at most %d jobs run at once.", limit))
	}
	if wanted := s.env.Get("TEMPORAL_ADDRESS"); wanted != "" && wanted != d.Address {
		warnings = append(warnings, fmt.Sprintf("The running worker uses Temporal at %s, not your TEMPORAL_ADDRESS. To switch, run `starter daemon stop`.", d.Address))
	}
	return warnings
}
