package agents

import "strings"

// HookArgs is what follows the starter's path in an installed hook's shell line.
func HookArgs(agent Name, wait bool) string {
	args := " hook --agent " + string(agent)
	if wait {
		args += " --wait"
	}
	return args
}

// hookSettings is the "hooks" part of an agent's settings, by event.
type hookSettings map[string][]struct{ Hooks []struct{ Command string } }

func (s hookSettings) has(event, args string) bool {
	for _, group := range s[event] {
		for _, hook := range group.Hooks {
			if strings.HasSuffix(hook.Command, args) {
				return true
			}
		}
	}
	return false
}
