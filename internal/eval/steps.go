package eval

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/task"
)

// ownSession is the session of a task or a step that names none.
const ownSession task.SessionID = "eval"

func (p *parser) steps(list node) []step {
	var steps []step
	for _, item := range list.list(MaxItems) {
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
		if c := s.session; len(c.set)+len(c.unset) > 0 || c.clear || c.prompt {
			only("set", "unset", "clear", "prompt", "session")
		} else if len(n.source.faults) == 0 {
			n.fault("this step does nothing: give it sh, set, unset, `clear: true`, `prompt: true`, run or finish")
		}
	}
	return s
}

func sessionStep(fields map[string]node) *sessionChange {
	yes := func(n node) bool { return n.value != nil && oneOf(n, "true", "false") == "true" }
	change := &sessionChange{
		session: cmp.Or(task.SessionID(fields["session"].text()), ownSession),
		set:     map[string]string{}, unset: fields["unset"].texts(), clear: yes(fields["clear"]), prompt: yes(fields["prompt"]),
	}
	for key, value := range fields["set"].entries() {
		if value.empty() {
			value.fault(`%s has no value: write "" for an empty one, or use unset`, key)
		}
		change.set[key] = value.text()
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

// dispatch reads the run and the expect of a scenario or a step.
func (p *parser) dispatch(n node, name string, fields map[string]node) *dispatch {
	if slices.Contains(p.names, name) {
		n.fault("the name %.60q is taken by another task of this scenario: choose another", name)
	}
	p.names, p.running = append(p.names, name), append(p.running, name)
	given := map[string]node{}
	for _, layer := range []map[string]node{p.run, fields["run"].entries()} {
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			given[strings.ReplaceAll(strings.TrimLeft(key, "-"), "_", "-")] = layer[key]
		}
	}
	d := &dispatch{name: name, job: cmp.Or(given["job"].text(), "true"), expect: expectation(fields["expect"])}
	delete(given, "job")
	d.spec = p.spec(n, given)
	if d.expect != nil && d.expect.Apply != "" && d.spec.Delivery.Apply == "" {
		fields["expect"].fault("expect has an apply state, but the task has no apply: add one under run")
	}
	return d
}

// spec parses flags with the code of `run` itself.
func (p *parser) spec(n node, given map[string]node) task.Spec {
	var ask client.Ask
	flags := p.flags(&ask)
	ask.Spec.Session = ownSession
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, flag := given[name], flags.Lookup(name)
		items := value.list(MaxItems)
		switch {
		case flag == nil:
			value.fault("unknown key %.60q in run: use job, or a flag that `starter run --help` lists", value.key)
			continue
		case len(items) > 1 && flag.Value.Type() != "stringArray":
			value.fault("%s takes one value, not a list", name)
		}
		for _, item := range items {
			if flag.Value.Type() == "bool" {
				_ = flag.Value.Set(oneOf(item, "true", "false"))
			} else if err := flag.Value.Set(item.text()); err != nil {
				item.fault("%s: %v", name, err)
			}
		}
	}
	// What is not named here would notify, wake, call a model or leave this machine.
	spec := task.Spec{
		ID: "eval", Argv: []string{"true"}, Dir: ask.Spec.Dir, Session: ask.Spec.Session, Title: ask.Spec.Title, Why: ask.Spec.Why,
		Timeout: ask.Spec.Timeout, TailFile: ask.Spec.TailFile, Contract: ask.Spec.Contract,
		Delivery: task.Delivery{Notify: []string{task.Inbox}, Apply: ask.Spec.Delivery.Apply, Target: ask.Spec.Delivery.Target},
	}
	if spec.Dir != "" && !filepath.IsLocal(spec.Dir) {
		given["dir"].fault("dir must lie inside the scenario's own directory: copy files there in setup")
	}
	if err := spec.Validate(); err != nil {
		n.fault("%v", err)
	}
	return spec
}

func expectation(n node) *Expectation {
	if n.empty() {
		return nil
	}
	var e Expectation
	verdicts := n
	if n.is(yaml.MappingNode) {
		fields := n.fields("verdict", "reasons", "apply")
		verdicts, e.Reasons = fields["verdict"], fields["reasons"].texts()
		if !fields["apply"].empty() {
			e.Apply = oneOf(fields["apply"], task.ApplyApplied, task.ApplyPending, task.ApplySkipped, task.ApplyFailed, task.ApplyUnknown)
		}
	}
	for _, verdict := range verdicts.list(MaxItems) {
		e.Verdicts = append(e.Verdicts, oneOf(verdict, envelope.Applicable, envelope.Advisory, envelope.Discard))
	}
	if len(e.Verdicts) == 0 {
		n.fault("expect has no verdict: use applicable, advisory or discard")
	}
	return &e
}
