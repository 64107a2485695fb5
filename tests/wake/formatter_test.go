package wake

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFormattersWakeAsksForNothing(t *testing.T) {
	share(t, map[string]func(agent){
		"its own sort of file": func(a agent) {
			a.Repo(map[string]string{"rate.go": "rate = 0.5"})
			a.shell("echo 'rate = 5.0' >rate.go", "--kind", "format-go")
			text := a.wake(1).Text
			assert.Contains(a.T, text, "Verdict: advisory (files changed while it ran). The job probably wrote them itself, and that calls for no rerun.")
			assert.NotContains(a.T, text, "Rerun it")
		},
		"and another change is still named": func(a agent) {
			a.Repo(map[string]string{"rate.go": "rate = 0.5", "go.mod": "one"})
			a.shell("echo two | tee rate.go go.mod", "--kind", "format-go")
			assert.Contains(a.T, a.wake(1).Text, "Verdict: advisory (go.mod changed; the job probably wrote rate.go). Rerun it only if")
		},
	})
}
