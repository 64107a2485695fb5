package cause

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/sample"
)

// A failedCommand is the real output of a command, and the words that its cause must hold. See testdata/README.md.
type failedCommand struct {
	Log   string
	Words []string
}

func loadCommands(t *testing.T, set string) (commands map[string]failedCommand) {
	t.Helper()
	data, err := os.ReadFile("testdata/commands-" + set + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &commands))
	require.NotEmpty(t, commands)
	return commands
}

func (c failedCommand) isNamedBy(line string) bool {
	return !slices.ContainsFunc(c.Words, func(words string) bool { return !strings.Contains(line, words) })
}

func TestTheCauseOfAFailedCommand(t *testing.T) {
	for name, c := range loadCommands(t, "tuning") {
		t.Run(name, func(t *testing.T) {
			line := find(t, c.Log).Line
			t.Log(line)
			require.True(t, c.isNamedBy(line), "%q lacks some of %q, in:\n%s", line, c.Words, c.Log)
		})
	}
}

func TestALongErrorKeepsItsReasonInTheTail(t *testing.T) {
	log := loadCommands(t, "tuning")["terraform-refused"].Log
	require.Contains(t, find(t, log+sample.Numbered(passes, 100)).Tail, "api error AccessDenied: User: ci is not authorized to perform: s3:ListBucket because no identity-based policy allows it")
}

func TestScoreOnHeldCommands(t *testing.T) {
	if !*scoreHeld {
		t.Skip("scored only with -held, so that no change is fitted to these logs")
	}
	commands, named, empty := loadCommands(t, "held"), 0, 0
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		line := find(t, commands[name].Log).Line
		if commands[name].isNamedBy(line) {
			named++
			continue
		}
		empty += either(line == "", 1, 0)
		t.Logf("%s: the line is %q", name, line)
	}
	t.Logf("%d commands: %d named, %d with no cause, %d with another line", len(commands), named, empty, len(commands)-named-empty)
	require.Greater(t, 2*named, len(commands))
}
