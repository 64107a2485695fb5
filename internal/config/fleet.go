package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/task"
)

// anything, in Fleet.Allow, allows every command.
const anything = "*"

// Fleet says what this worker does for others on its cluster. By default, nothing.
type Fleet struct {
	// Queues are the shared task queues that it serves.
	Queues []string `json:"queues"`
	// Allow lists, as globs, the programs that a task from Temporal may run.
	// "*" allows any, and with them shell lines, variables, files and wakes.
	Allow []string `json:"allow"`
	// Addresses lists the HTTP addresses, or their starts up to a slash, that such a task may apply to.
	Addresses []string `json:"addresses"`
	// ApplyToken is sent to those addresses as a bearer token, so that they can refuse anyone else.
	ApplyToken string `json:"apply_token"`
	// SearchAttributes lets Temporal filter the tasks of those queues. It is read when the worker starts.
	SearchAttributes bool `json:"search_attributes"`
}

func (f Fleet) validate() error {
	var all []error
	for _, queue := range f.Queues {
		all = append(all, task.ValidateName("queue", queue))
	}
	for _, glob := range f.Allow {
		if _, err := path.Match(glob, ""); err != nil {
			all = append(all, fmt.Errorf("allow: %q is not a glob", glob))
		} else if strings.Contains(glob, "/") && !path.IsAbs(glob) {
			all = append(all, fmt.Errorf("allow: %q would match in any directory that a task names: give the whole path", glob))
		}
	}
	for _, address := range f.Addresses {
		all = append(all, validateHTTP("addresses", address))
	}
	return errors.Join(all...)
}

// Allows refuses a task from Temporal that would run, read or call more than the config lets it.
func (c Config) Allows(spec task.Spec) error {
	apply := spec.Delivery.Apply
	if spec.Delivery.AppliesOverHTTP() {
		if !slices.ContainsFunc(c.Fleet.Addresses, func(allowed string) bool { return isUnder(apply, allowed) }) {
			return notAllowed("call that address", "addresses")
		}
		apply = ""
	} else if spec.AtApp() {
		apply = ""
	}
	// What the task's kind runs is the owner's own choice.
	kind := c.Kinds[strings.ToLower(spec.Contract.Kind)]
	ownLines := !isSubset(spec.Contract.Probes, kind.Probes) || !isSubset(spec.Contract.OnlyIf, kind.OnlyIf)
	switch {
	case slices.Contains(c.Fleet.Allow, anything):
		return nil
	case spec.Shell || apply != "" || ownLines:
		return notAllowed("run a shell line", `allow: ["*"]`)
	// LD_PRELOAD or PATH would turn an allowed program into any other.
	case len(spec.Env) > 0:
		return notAllowed("set variables", `allow: ["*"]`)
	case spec.TailFile != "" || !isSubset(spec.Contract.Watch, kind.Watch):
		return notAllowed("read files", `allow: ["*"]`)
	case len(spec.Argv) > 0 && !slices.ContainsFunc(c.Fleet.Allow, func(glob string) bool { return matchesProgram(glob, spec.Argv[0]) }):
		return notAllowed(fmt.Sprintf("run %.80q", spec.Argv[0]), "allow")
	case len(c.Fleet.Allow) == 0 && spec.Dir != "":
		return notAllowed("read a directory", "allow")
	}
	return nil
}

// AllowsWake refuses a task from Temporal that would wake or resume the owner's agent.
func (c Config) AllowsWake(delivery task.Delivery) error {
	if (delivery.Wake || delivery.Resume) && !slices.Contains(c.Fleet.Allow, anything) {
		return notAllowed("wake an agent", `allow: ["*"]`)
	}
	return nil
}

func notAllowed(what, key string) error {
	return fmt.Errorf("this worker does not let a task from Temporal %s: its owner can allow that with fleet.%s in its config", what, key)
}

func matchesProgram(glob, program string) bool {
	matched, _ := path.Match(glob, program)
	return matched && !slices.Contains(strings.Split(program, "/"), "..")
}

func isUnder(address, allowed string) bool {
	rest, ok := strings.CutPrefix(address, strings.TrimSuffix(allowed, "/"))
	escapes := strings.Contains(rest, "..") || strings.Contains(strings.ToLower(rest), "%2e")
	return ok && !escapes && (rest == "" || rest[0] == '/' || rest[0] == '?')
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
