package wake

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestTheExampleAgent(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	example := h.Path("agent")
	said, err := exec.Command("go", "build", "-o", example, "../../examples/agent").CombinedOutput()
	require.NoError(t, err, "%s", said)
	h.WriteConfig(fmt.Sprintf("wake: {command: [%q, wake, %q]}", example, h.Path("conversation.txt")))

	asked := h.Finish(h.Program(example, "ask", "what is six times seven?", "expr", "6", "*", "7"))
	require.Zero(t, asked.Code, asked.Stderr)
	assert.Equal(t, task.WakeAcknowledged, h.Done(task.ID(strings.TrimSpace(asked.Stdout))).Wake.State)
	assert.Equal(t, "You asked: what is six times seven?\nThe job says (applicable): 42\n", h.Read(h.Path("conversation.txt")))
}
