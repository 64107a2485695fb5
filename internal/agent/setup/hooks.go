package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// hook is one entry in the shape that Claude Code, Codex and Gemini CLI share.
type hook struct {
	event, matcher string
	// wait makes it Claude Code's background hook. Unlike asyncRewake, async
	// has no time limit and does not keep `claude -p` from ending.
	wait bool
	// unknown is set for an event that the installed agent does not know, whose hook is taken
	// out. unsure is set for one that it may not know, whose hook is not added, but kept.
	unknown, unsure bool
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Async   bool   `json:"async,omitempty"`
}

// ifInstalled begins a hook's shell line. Some agents refuse the prompt or the tool call of a hook whose program is gone.
func (o Options) ifInstalled() string {
	return fmt.Sprintf("[ ! -x %[1]s ] || exec %[1]s", program.Quote(o.Starter))
}

// hookPlaces finds our hooks for one event, wherever the starter was at the time.
func (d *document) hookPlaces(event at, agent agents.Name) []at {
	var places []at
	for _, group := range d.indexes(event) {
		for _, place := range d.indexes(group.then("hooks")) {
			if strings.HasSuffix(strings.TrimSuffix(get[string](d, place.then("command")), " --wait"), agents.HookArgs(agent, false)) {
				places = append(places, place)
			}
		}
	}
	return places
}

// hooksEdit appends, since Codex knows the user's own hooks by their positions.
func (o Options) hooksEdit(agent agents.Name, path string, hooks ...hook) edit {
	add := func(d *document) {
		for _, h := range hooks {
			event, args := at{"hooks", h.event}, agents.HookArgs(agent, h.wait)
			line, places := o.ifInstalled()+args, d.hookPlaces(event, agent)
			switch i := slices.IndexFunc(places, func(p at) bool { return strings.HasSuffix(get[string](d, p.then("command")), args) }); {
			case h.unknown:
				d.removeHooks(event, agent)
			case i >= 0:
				d.set(places[i].then("command"), line)
			case !h.unsure:
				d.set(event.then("-"), hookGroup{h.matcher, []hookCommand{{"command", line, h.wait}}})
			}
		}
	}
	remove := func(d *document) {
		for _, h := range hooks {
			d.removeHooks(at{"hooks", h.event}, agent)
		}
	}
	return jsonFile(path, "the hooks", add, remove)
}

func (d *document) removeHooks(event at, agent agents.Name) {
	for _, place := range slices.Backward(d.hookPlaces(event, agent)) {
		if siblings := place[:len(place)-1]; len(d.indexes(siblings)) == 1 {
			place = siblings[:len(siblings)-1]
		}
		d.unset(place)
	}
}
