// Package agents holds what Rouse knows about coding agents: which one is
// calling, how to wake it, what its hooks say, and how to ask it for a report.
// Every function takes the caller's environment and never reads this process's.
package agents

import (
	"fmt"
	"strings"
)

// Name names an agent. It is also the name of its program.
type Name string

// The agents with built-in support.
const (
	Claude   Name = "claude"
	Codex    Name = "codex"
	Gemini   Name = "gemini"
	OpenCode Name = "opencode"
	OpenClaw Name = "openclaw"
	Copilot  Name = "copilot"
	Pi       Name = "pi"
)

// Names lists the agents with built-in support.
func Names() []Name { return []Name{Claude, Codex, Gemini, OpenCode, OpenClaw, Copilot, Pi} }

// ParseName checks a name that a user typed.
func ParseName(text string) (Name, error) {
	if name := Name(strings.ToLower(text)); name.agent() != nil {
		return name, nil
	}
	return "", fmt.Errorf("unknown agent %q: choose claude, codex, gemini, opencode, openclaw, copilot or pi", text)
}

// Title is the agent's name as its makers write it.
func (n Name) Title() string {
	if a := n.agent(); a != nil {
		return a.traits().title
	}
	return "the agent"
}

var builtIn = map[Name]agent{
	Claude: claude{}, Codex: codex{}, Gemini: gemini{}, OpenCode: openCode{}, OpenClaw: openClaw{}, Copilot: copilot{}, Pi: pi{},
}

// agent is nil for a name with no built-in support.
func (n Name) agent() agent { return builtIn[n] }
