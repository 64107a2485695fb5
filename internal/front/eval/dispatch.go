package eval

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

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
	d.spec = specOf(n, given)
	if d.expect != nil && d.expect.Apply != "" && d.spec.Delivery.Apply == "" {
		fields["expect"].fault("expect has an apply state, but the task has no apply: add one under run")
	}
	return d
}

// specOf parses flags with the code of `run` itself.
func specOf(n node, given map[string]node) task.Spec {
	var ask client.Ask
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	taskflag.Run(flags, &ask)
	ask.Spec.Session = ownSession
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, flag := given[name], flags.Lookup(name)
		items := value.list(maxItems)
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
	for _, verdict := range verdicts.list(maxItems) {
		e.Verdicts = append(e.Verdicts, oneOf(verdict, envelope.Applicable, envelope.Advisory, envelope.Discard))
	}
	if len(e.Verdicts) == 0 {
		n.fault("expect has no verdict: use applicable, advisory or discard")
	}
	return &e
}
