//go:build outside

package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestADevServerWakesTheAgentOnceWhenItIsReady(t *testing.T) {
	t.Parallel()
	showCommand, address := regexp.MustCompile(`with: (.+ show \w+)`), regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)
	for _, agent := range []agents.Name{agents.Claude, agents.Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			w := setUp(t, agent)
			w.user.ViteProject()
			w.Model.Script(func(r agentrig.Request) agentrig.Reply {
				switch wake := showCommand.FindStringSubmatch(r.News); {
				case len(r.Tools) == 0 || strings.Contains(r.News, "RUN[["):
				case r.AfterTool && strings.Contains(r.News, "Local:"):
					return agentrig.Reply{Text: "It serves " + address.FindString(r.News)}
				case wake != nil && !r.AfterTool:
					return agentrig.Reply{Shell: wake[1]}
				}
				return readsResults(r)
			})
			wakes := func() (count int) {
				for _, turn := range w.turns() {
					count += strings.Count(turn.News, "approves nothing")
				}
				return count
			}
			window, latch := w.Start(), w.user.Latch()
			serve := w.user.Write("serve", "#!/bin/sh\n"+latch.Wait()+"\nexec npm run dev\n")
			window.Prompt(agentrig.Order("starter run --no-workspace --wake-on Local:.+http -- " + serve))
			server := w.started(latch)

			w.user.KillWorker()
			latch.Open()
			notice := w.user.Notice(server.ID, task.NoticeMatched)
			window.Await("It serves " + address.FindString(notice.Text))
			w.idle(server)
			require.Equal(t, 1, wakes())

			t.Log("another worker does not wake it again")
			w.user.KillWorker()
			w.Run("starter", "daemon", "start")
			later := w.dispatch(window)
			later.latch.Open()
			window.Await(found(string(later.ID)))
			require.Equal(t, 2, wakes(), "one for the server, and one for the job that followed")
			require.Len(t, w.user.Notices(server.ID), 1)
		})
	}
}
