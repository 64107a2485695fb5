//go:build outside

package docs

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const trainer = `import os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (print("checkpoint saved"), sys.exit(1)))
for step, loss in enumerate([0.9, 0.4, float("nan"), float("nan")]):
    print(f"step {step} loss: {loss}")
time.sleep(600)
`

func TestRecipesForARunningJob(t *testing.T) {
	recipes := blocks(read(t, "docs/agents/jobs.md"), "sh")
	require.Len(t, recipes, 3)
	user := rig.New(t)
	user = user.With("PATH=" + rig.Bin + ":/usr/bin:" + user.Env.Get("PATH"))

	t.Run("a dev server", func(t *testing.T) {
		h := user.For(t).With("FORCE_COLOR=1")
		h.ViteProject()
		printed := h.Shell(recipes[0] + `echo "$server" > id`)
		id := task.ID(strings.TrimSpace(h.Read("id")))
		address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(printed)
		reply, err := http.Get(address)
		require.NoError(t, err, printed)
		defer reply.Body.Close()
		page, _ := io.ReadAll(reply.Body)
		require.Contains(t, string(page), "served")
		require.Contains(t, h.Notice(id, task.NoticeMatched).Text, address)
		h.With("server=" + string(id)).Shell(recipes[1])
		require.Equal(t, task.Cancelled, h.Done(id).Outcome.Kind)
	})
	t.Run("a training run", func(t *testing.T) {
		h := user.For(t)
		h.Write("train.py", trainer)
		id := task.ID(strings.TrimSpace(h.Shell(recipes[2])))
		require.Contains(t, h.Notice(id, task.NoticeMatched).Text, "step 1 loss: 0.4\nstep 2 loss: nan")
		require.Contains(t, h.Must("cancel", string(id)).Stdout, "checkpoint saved")
	})
}
