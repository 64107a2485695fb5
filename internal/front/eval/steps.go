package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// ownSession is the session of a task or a step that names none.
const ownSession task.SessionID = "eval"

func (p *parser) steps(list node) []step {
	var steps []step
	for _, item := range list.list(maxItems) {
		item.key = "a step"
		steps = append(steps, p.step(item))
	}
	return steps
}

func (p *parser) step(n node) step {
	s := step{Place: n.place()}
	if !n.is(yaml.MappingNode) {
		n.fault("a step starts with sh, set, unset, clear, prompt, run or finish, as in `- sh: touch a.txt`")
		return s
	}
	fields := n.fields("sh", "set", "unset", "clear", "prompt", "session", "run", "name", "expect", "finish")
	has := func(key string) bool { _, ok := fields[key]; return ok }
	only := func(keys ...string) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains(keys, key) {
				fields[key].fault("%.60q cannot share a step with %s: start a new step with a dash", key, keys[0])
			}
		}
	}
	switch {
	case has("sh"):
		only("sh")
		s.shell = fields["sh"].required()
	case has("run"):
		only("run", "name", "expect")
		s.dispatch = p.dispatch(n, cmp.Or(fields["name"].text(), fmt.Sprintf("task%d", len(p.names)+1)), fields)
	case has("finish"):
		only("finish")
		s.finish = p.finish(fields["finish"])
	default:
		s.session = sessionStep(fields)
		if c := s.session; len(c.Set)+len(c.Unset) > 0 || c.Clear || c.Prompt {
			only("set", "unset", "clear", "prompt", "session")
		} else if len(n.source.faults) == 0 {
			n.fault("this step does nothing: give it sh, set, unset, `clear: true`, `prompt: true`, run or finish")
		}
	}
	return s
}

func sessionStep(fields map[string]node) *api.SessionRequest {
	yes := func(n node) bool { return n.value != nil && oneOf(n, "true", "false") == "true" }
	change := &api.SessionRequest{
		Session: cmp.Or(task.SessionID(fields["session"].text()), ownSession),
		Set:     map[string]string{}, Unset: fields["unset"].texts(), Clear: yes(fields["clear"]), Prompt: yes(fields["prompt"]),
	}
	for key, value := range fields["set"].entries() {
		if value.empty() {
			value.fault(`%s has no value: write "" for an empty one, or use unset`, key)
		}
		change.Set[key] = value.text()
	}
	return change
}

func (p *parser) finish(n node) []string {
	names := n.texts()
	if len(names) == 0 {
		n.fault("finish names no task: use one of %v", p.running)
	}
	for _, name := range names {
		if i := slices.Index(p.running, name); i >= 0 {
			p.running = slices.Delete(p.running, i, i+1)
		} else {
			n.fault("no task named %.60q is running here: use one of %v", name, p.running)
		}
	}
	return names
}
