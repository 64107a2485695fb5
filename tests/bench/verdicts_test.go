//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// TestVerdicts times what kinds, reruns and reading a verdict again cost, in a small tree and in large ones.
func TestVerdicts(t *testing.T) {
	for _, files := range []int{500, 15_000, 70_000} {
		t.Run(fmt.Sprint(files), func(t *testing.T) {
			tool := rouse(t, repository(t, files))
			h := tool.home
			row := func(measure string, figure any) { row(fmt.Sprintf("%d files: %s", files, measure), figure) }
			h.Env = h.Env.With("PATH", h.Path("bin")+":"+h.Env.Get("PATH"))
			h.Shell("echo hello >README.md; git add -A; git commit -qm readme")
			tool.oneByOne(t, 3)

			// as runs a line under a command's name, and returns the times to dispatch it and from its exit to its notice.
			as := func(program, line string, args ...string) (dispatch, exitToNotice time.Duration) {
				h.Write(h.Path("bin", program), fmt.Sprintf("#!/bin/sh\n%s; exec %s job 0\n", line, tool.program))
				dispatch = starter(h, append([]string{"run", "--", program}, args...)...)()
				exited := next(t, tool.exited)
				defer tool.rest(t)
				return dispatch, next(t, tool.notified).Sub(exited)
			}
			last := func() task.Task { return rig.JSON[task.Task](h, "show", "last") }
			for _, which := range []string{"the first", "the next"} {
				_, took := as("pytest", "echo more >>README.md")
				row("exit to notice of a test while the README changed, "+which+" time", fmt.Sprint(ms(took), ", ", last().Verdict.Class))
			}
			for _, formatted := range []int{5, 500} {
				dispatch, took := as("gofmt", fmt.Sprintf(`git ls-files '*.go' | head -%d | xargs sed -i 's,// line,//  line,'`, formatted), "-w", ".")
				require.Equal(t, envelope.Advisory, last().Verdict.Class)
				row(fmt.Sprintf("a formatter that rewrites %d files", formatted), fmt.Sprintf("dispatch %s, exit to notice %s", ms(dispatch), ms(took)))
				h.Shell("git checkout -q .")
			}

			h.Env = h.Env.With("ROUSE_SESSION", "agent")
			var id string
			for i := range 200 {
				id = string(h.Run("--", "echo", fmt.Sprint(i)))
			}
			latch := h.Latch()
			held := h.Run("--apply", "true", "--shell", latch.Wait())
			h.Shell("echo edit >>pkg0/sub0/file0.go")
			latch.Open()
			h.Done(held)
			tool.rest(t)
			afterAnEdit := func(call timedCall) samples {
				return repeat(15, func() time.Duration {
					h.Shell("echo edit >>pkg0/sub0/file1.go")
					return call()
				})
			}
			row("starter inbox, of 200", afterAnEdit(starter(h, "inbox")))
			row("the inbox page", afterAnEdit(page(h, "")))
			row("the page of a held result, with its diff", afterAnEdit(page(h, "tasks/"+string(held))))
			row("the prompt hook", afterAnEdit(hook(h, `{"hook_event_name":"UserPromptSubmit","session_id":"agent","prompt":"go on"}`)))
			row("starter show", afterAnEdit(starter(h, "show", id)))
			row("MCP show", afterAnEdit(mcpServer(t, h)("show", fmt.Sprintf(`{"id":%q}`, id))))
			row("starter list --dir", repeat(15, starter(h, "list", "--dir", "pkg0")))
			row("a run that replaces a stale one", afterAnEdit(starter(h, "run", "--kind", "check", "--", "sleep", "1")))
			tool.rest(t)
			h.Must("daemon", "stop")
			h.Must("daemon", "start")
			row("starter inbox, first after a restart", ms(starter(h, "inbox")()))
		})
	}
}
