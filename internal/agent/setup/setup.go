// Package setup adds Rouse to the agents that a user has installed, and takes it out again.
package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// Options say what to set up.
type Options struct {
	// Env is the user's environment.
	Env program.Env
	// Starter is the absolute path of the starter binary.
	Starter string
	// Package is the install that is running. If it came in a package, Starter is in a copy of it. Optional.
	Package install.Install
	// Agents is taken as given: see Installed.
	Agents []agents.Name
	// Service, if set, adds a user service for the worker, or with Remove removes it.
	Service *Service
	Remove  bool
	// Dir is the directory whose project's settings are read, and never changed. Optional.
	Dir string

	// root comes before the paths of an administrator's settings. Only tests set it.
	root string
}

// Change is one file to write or remove.
type Change struct {
	// Agent is empty for the service, and for the copy of the programs.
	Agent agents.Name `json:"agent,omitempty"`
	Path  string      `json:"path"`
	// Text says what is done, such as "add hooks".
	Text string `json:"text"`

	edit edit
	make func() error
}

// Fault is something wrong, with the way to mend it.
type Fault struct {
	Agent   agents.Name `json:"agent,omitempty"`
	Problem string      `json:"problem"`
	Fix     string      `json:"fix"`
}

// Plan is what setup would do. Showing it without Apply is a dry run.
type Plan struct {
	Changes []Change `json:"changes"`
	// Refused lists the files that are left untouched, since they cannot be edited safely.
	Refused []Fault `json:"refused"`
	// Manual lists what is left for the user to do or know.
	Manual []string `json:"manual"`

	remove bool
	needs  []Fault
}

// Installed lists the agents that are on the PATH or have settings in the home.
func Installed(env program.Env) []agents.Name {
	return slices.DeleteFunc(agents.Names(), func(name agents.Name) bool {
		_, notOnPath := env.LookPath(string(name), "/")
		_, noSettings := os.Stat(name.ConfigFile(env))
		return notOnPath != nil && noSettings != nil
	})
}

// NewPlan reads the user's files and changes none.
func NewPlan(o Options) (Plan, error) {
	if !filepath.IsAbs(o.Env.Get("HOME")) {
		return Plan{}, errors.New("HOME is not set to a directory: set it, so that the agents' settings can be found")
	}
	if !filepath.IsAbs(o.Starter) {
		return Plan{}, fmt.Errorf("the starter's path %q is not absolute", o.Starter)
	}
	plan := Plan{Changes: []Change{}, Refused: []Fault{}, Manual: []string{}, remove: o.Remove}
	plan.Changes = append(plan.Changes, o.copyChanges()...)
	for _, name := range o.Agents {
		r, err := o.recipe(name)
		if err != nil {
			return Plan{}, err
		}
		plan.add(name, r)
	}
	if o.Service != nil {
		r, err := o.Service.recipe(o)
		if err != nil {
			return Plan{}, err
		}
		plan.add("", r)
	}
	return plan, nil
}

// copyChanges makes the copy that the other files will name, or removes it along with all of them.
func (o Options) copyChanges() []Change {
	switch dir := install.Copy(o.Env); {
	case o.Remove && o.Service != nil && len(o.Agents) == len(agents.Names()) && dir.Build() != "":
		return []Change{{Path: string(dir), Text: "remove the copy of the programs", make: func() error { return os.RemoveAll(string(dir)) }}}
	case !o.Remove && o.Package != "" && (len(o.Agents) > 0 || o.Service != nil) && o.Package.NeedsCopy(o.Env):
		return []Change{{Path: string(dir), Text: "copy the programs", make: func() error { return o.Package.MakeCopy(o.Env) }}}
	}
	return nil
}

// recipe is everything that one agent, or the service, needs.
type recipe struct {
	edits []edit
	// steps follow a change; needs are what is missing that setup will not change.
	steps []string
	needs []Fault
}

func (p *Plan) add(agent agents.Name, r recipe) {
	before := len(p.Changes)
	for _, e := range r.edits {
		// Agents share the skill.
		if slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == e.path && c.edit.what == e.what }) {
			continue
		}
		switch changed, _, err := e.preview(p.remove); {
		case err != nil:
			p.Refused = append(p.Refused, Fault{agent, fmt.Sprintf("%s was left as it is: %v", e.path, err), e.fix(p.remove)})
		case changed && p.remove:
			p.Changes = append(p.Changes, Change{agent, e.path, "remove " + e.what, e, func() error { return e.apply(true) }})
		case changed:
			p.Changes = append(p.Changes, Change{agent, e.path, "add " + e.what, e, func() error { return e.apply(false) }})
		}
	}
	if len(p.Changes) > before {
		p.Manual = append(p.Manual, r.steps...)
	}
	p.needs = append(p.needs, r.needs...)
	for _, need := range r.needs {
		p.Manual = append(p.Manual, need.Problem+". "+need.Fix)
	}
}

// Apply makes the changes, and returns the plan as it went: a change that
// failed is among the refused, and does not stop the rest. It reads each file
// afresh, since agents rewrite their own.
func (p Plan) Apply() Plan {
	planned := p.Changes
	p.Changes, p.Refused = []Change{}, slices.Clone(p.Refused)
	for _, change := range planned {
		if err := change.make(); err != nil {
			problem := fmt.Sprintf("cannot %s: %s: %v", change.Text, change.Path, err)
			p.Refused = append(p.Refused, Fault{change.Agent, problem, "Make the file writable, and run `starter setup` again."})
		} else {
			p.Changes = append(p.Changes, change)
		}
	}
	return p
}
