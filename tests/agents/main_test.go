// Package agents tests setup, doctor and the MCP server through the built
// binaries. With the build tag `outside` it also runs Claude Code and Codex
// against a mock model, and with `allagents` too, the other three agents.
package agents

import (
	"testing"

	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
