package config

import (
	"errors"
	"reflect"
	"slices"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/task"
)

// takeRefreshSettings removes each kind that only sets refresh on the built-in kind of
// its name. As a kind of the user's own it would hide that one, with all its patterns.
func (c *Config) takeRefreshSettings() {
	c.refreshedBuiltIns = map[string]bool{}
	for name, kind := range c.Kinds {
		on, given := kind.Refresh, kind.RefreshKey != nil
		kind.Refresh, kind.RefreshKey = false, nil
		if _, builtIn := builtInKinds()[name]; builtIn && given && reflect.ValueOf(kind).IsZero() {
			c.refreshedBuiltIns[name] = on
			delete(c.Kinds, name)
		}
	}
}

// Refreshable returns why a job must not be run again unasked, or nil. The spec has been laid over its kind.
func Refreshable(spec task.Spec) error {
	c, command := spec.Contract, cmdline.Read(spec.Argv, spec.Shell, spec.Dir)
	// The built-in kinds know what changes files, whatever kind the task was given.
	builtIn := kindLevels{nil, nil, builtInKinds()}
	known, _ := builtIn.kindOf(command)
	soundsLikeAChange := slices.ContainsFunc(builtInKinds()[checkKind].Unless, func(p cmdline.Pattern) bool {
		return slices.ContainsFunc(command.All(), p.Matches)
	})
	switch {
	case spec.Delivery.Apply != "":
		return errors.New("it has an apply")
	case c.CI || c.Push != "" || builtInKinds()[known].CI:
		return errors.New("it waits for CI, which only a new push runs again")
	case known != "" && !builtIn.checksFiles(known):
		return errors.New("its command is no test, lint, type check or build, and may change things")
	case !c.Check && soundsLikeAChange:
		return errors.New("its command may change things (--kind check says that it does not)")
	case c.NoWorkspace:
		return errors.New("no file counts for it")
	case spec.On != "":
		return errors.New("it runs on another machine")
	case spec.Adopted != nil && spec.Followed() == nil:
		return errors.New("it was adopted, so its environment is not known")
	}
	return nil
}
