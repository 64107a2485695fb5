package gate

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestAcceptAndDismiss(t *testing.T) {
	cases{
		"a second accept does nothing": func(u user) {
			id := string(u.held(appendResult).ID)
			u.Must("show", id)
			assert.Contains(u.T, u.Must("inbox").Stdout, id, "reading decides nothing")
			u.Must("accept", id)
			assert.Contains(u.T, u.Must("accept", id).Stderr, "already applied")
			assert.Equal(u.T, "summary\n", u.Read("applied"))
			u.Done(task.ID(id))
			assert.NotContains(u.T, u.Must("inbox").Stdout, id)
		},
		"new reasons need a new accept": func(u user) {
			id := u.held(appendResult).ID
			u.set("doc=c")
			refused := u.Starter("accept", string(id))
			assert.Equal(u.T, 1, refused.Code)
			assert.Contains(u.T, refused.Stdout, `from "a" to "c"`)
			assert.False(u.T, u.Exists("applied"))
			u.Must(printedAccept(u.T, refused.Stdout, id)...)
		},
		"reasons that were never shown are not accepted": func(u user) {
			id := u.held(appendResult).ID
			steered, err := api.Accept.Call(u.T.Context(), u.Client(), api.AcceptRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Changes: []envelope.ChangeID{}})
			require.NoError(u.T, err)
			assert.True(u.T, steered.AwaitsDecision())
			assert.False(u.T, u.Exists("applied"))
		},
		"a result that has become a discard": func(u user) {
			id := u.held(appendResult).ID
			u.set("goal=wait")
			steered := u.accept(id)
			assert.Equal(u.T, envelope.Discard, steered.Verdict.Class)
			assert.Equal(u.T, task.ApplySkipped, steered.Apply.State)
			u.set("goal=ship", "doc=a")
			again := u.Starter("accept", string(id))
			assert.Equal(u.T, 1, again.Code)
			assert.Contains(u.T, again.Stderr, "overtaken")
			assert.False(u.T, u.Exists("applied"))
		},
		"a result that fits again still waits": func(u user) {
			id := u.held(appendResult).ID
			u.set("doc=a")
			u.Must("redeliver", string(id))
			assert.True(u.T, u.Done(id).AwaitsDecision())
			assert.False(u.T, u.Exists("applied"))
			assert.Equal(u.T, task.ApplyApplied, u.accept(id).Apply.State)
		},
		"concurrent accepts apply once": func(u user) {
			id := u.held(appendResult).ID
			replies := make([]api.Steered, 6)
			var all sync.WaitGroup
			for i := range replies {
				all.Go(func() { replies[i] = u.accept(id) })
			}
			all.Wait()
			changed := 0
			for _, reply := range replies {
				assert.Equal(u.T, task.ApplyApplied, reply.Apply.State)
				if !reply.Unchanged {
					changed++
				}
			}
			assert.Equal(u.T, 1, changed)
			assert.Equal(u.T, "summary\n", u.Read("applied"))
		},
		"accepting one holds the other anew": func(u user) {
			first, second := u.held(appendResult).ID, u.held(appendResult).ID
			u.Must("accept", string(first))
			verdict(u.T, u.accept(second).Task, envelope.Advisory, "doc changed", "same target")
			assert.Equal(u.T, "summary\n", u.Read("applied"))
		},
		"after a restart, in the caller's environment": func(u user) {
			caller := user{u.With("PANEL=left"), u.session}
			id := caller.held(`echo "$PANEL" >applied`).ID
			u.Must("daemon", "stop")
			u.Must("accept", string(id))
			assert.Equal(u.T, "left\n", u.Read("applied"))
		},
		"an edit while the worker was stopped is a new reason": func(u user) {
			u.Repo(project)
			id := u.held(appendResult).ID
			u.Must("daemon", "stop")
			u.Write("src/auth.go", "edit\n")
			verdict(u.T, u.accept(id).Task, envelope.Advisory, "src/auth.go changed", "doc changed")
			assert.False(u.T, u.Exists("applied"))
		},
		"dismiss is final, and keeps the result": func(u user) {
			id := string(u.held(appendResult).ID)
			u.Must("dismiss", id)
			u.Done(task.ID(id))
			assert.NotContains(u.T, u.Must("inbox").Stdout, id)
			assert.Contains(u.T, u.Must("dismiss", id).Stderr, "already dismissed")
			assert.Equal(u.T, 1, u.Starter("accept", id).Code)
			assert.False(u.T, u.Exists("applied"))
			assert.Equal(u.T, "summary\n", rig.JSON[task.Task](u.Home, "show", id).Result)
		},
		"nothing to decide while the job runs": func(u user) {
			job := u.start("true", "--probe", "true", "--apply", "touch applied")
			for _, verb := range []string{"accept", "dismiss"} {
				result := u.Starter(verb, string(job.id))
				assert.Equal(u.T, 1, result.Code)
				assert.Contains(u.T, result.Stderr, "has not ended")
			}
			assert.Equal(u.T, task.ApplyApplied, job.finish().Apply.State)
		},
	}.run(t, rig.New(t))
}
