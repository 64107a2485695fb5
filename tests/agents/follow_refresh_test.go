package agents

import (
	"fmt"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/tests/rig"
)

// unseenEnvironment has a job that ends before Rouse can look at its process.
func unseenEnvironment(h *rig.Home) {
	h.Config = h.Work + ".yaml"
	h = h.With("ROUSE_CONFIG=" + h.Config)
	h.Configure("kinds:\n  mine: {match: ['cat *'], refresh: true}")
	h.Repo(map[string]string{"a.c": "one"})
	j := newOwnJob(h, "")
	j.command = "cat a.c"
	j.announce()
	h.Write(j.output, "one\n[exited with code 0]\n")
	h.Write("a.c", "two")
	id := j.background(args{})[0].ID
	assert.Contains(h.T, j.notification(), "Rouse does not run it again, as the environment that the agent gave it could not be read.")
	rig.Eventually(h.T, "the line for the person", func() bool {
		shown := j.hook("Stop", args{})
		return shown != "" && assert.Contains(h.T, shown, fmt.Sprint("rerun ", id))
	})
	assert.Len(h.T, j.tasks(), 1)
}
