package gate

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// passesUndisturbed runs a project's tests with no flags and nobody editing.
func passesUndisturbed(t *testing.T, h *rig.Home, files map[string]string, dropping string, argv ...string) {
	t.Helper()
	h.Repo(files)
	done := h.Done(h.Run(append([]string{"--"}, argv...)...))
	require.Equal(t, task.Succeeded, done.Outcome.Kind, done.Tail)
	assert.Contains(t, h.Shell("git status --porcelain"), dropping)
	verdict(t, done, envelope.Applicable)
}

func TestAGoProjectsTests(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	passesUndisturbed(t, rig.New(t).With("GOCACHE="+strings.TrimSpace(string(cache)), "CGO_ENABLED=0", "GOTOOLCHAIN=local"), map[string]string{
		"go.mod":      "module sum\n",
		"sum.go":      "package sum\n\nfunc Sum(a, b int) int { return a + b }\n",
		"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
	}, "coverage.txt", "go", "test", "-coverprofile=coverage.txt", "./...")
}
