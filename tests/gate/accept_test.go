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
		"a second accept does nothing": func(t *testing.T, u user) {
			id := string(u.held(appendResult).ID)
			u.Must("show", id)
			assert.Contains(t, u.Must("inbox").Stdout, id, "reading decides nothing")
			u.Must("accept", id)
			assert.Contains(t, u.Must("accept", id).Stderr, "already applied")
			assert.Equal(t, "summary\n", u.Read("applied"))
			u.Done(task.ID(id))
			assert.NotContains(t, u.Must("inbox").Stdout, id)
		},
		"new reasons need a new accept": func(t *testing.T, u user) {
			id := u.held(appendResult).ID
			u.set("doc=c")
			refused := u.Starter("accept", string(id))
			assert.Equal(t, 1, refused.Code)
			assert.Contains(t, refused.Stdout, `from "a" to "c"`)
			assert.False(t, u.Exists("applied"))
			assert.Equal(t, task.ApplyApplied, u.accept(id).Apply.State)
		},
		"reasons that were never shown are not accepted": func(t *testing.T, u user) {
			id := u.held(appendResult).ID
			steered, err := api.Accept.Call(t.Context(), u.Client(), api.AcceptRequest{TaskRequest: api.TaskRequest{ID: string(id)}, Reasons: []string{"an older reason"}})
			require.NoError(t, err)
			assert.True(t, steered.AwaitsDecision())
			assert.False(t, u.Exists("applied"))
		},
		"a result that has become a discard": func(t *testing.T, u user) {
			id := u.held(appendResult).ID
			u.set("goal=wait")
			steered := u.accept(id)
			assert.Equal(t, envelope.Discard, steered.Verdict.Class)
			assert.Equal(t, task.ApplySkipped, steered.Apply.State)
			u.set("goal=ship", "doc=a")
			again := u.Starter("accept", string(id))
			assert.Equal(t, 1, again.Code)
			assert.Contains(t, again.Stderr, "overtaken")
			assert.False(t, u.Exists("applied"))
		},
		"a result that fits again still waits": func(t *testing.T, u user) {
			id := u.held(appendResult).ID
			u.set("doc=a")
			u.Must("redeliver", string(id))
			assert.True(t, u.Done(id).AwaitsDecision())
			assert.False(t, u.Exists("applied"))
			assert.Equal(t, task.ApplyApplied, u.accept(id).Apply.State)
		},
		"concurrent accepts apply once": func(t *testing.T, u user) {
			id := u.held(appendResult).ID
			replies := make([]api.Steered, 6)
			var all sync.WaitGroup
			for i := range replies {
				all.Go(func() { replies[i] = u.accept(id) })
			}
			all.Wait()
			changed := 0
			for _, reply := range replies {
				assert.Equal(t, task.ApplyApplied, reply.Apply.State)
				if !reply.Unchanged {
					changed++
				}
			}
			assert.Equal(t, 1, changed)
			assert.Equal(t, "summary\n", u.Read("applied"))
		},
		"accepting one holds the other anew": func(t *testing.T, u user) {
			first, second := u.held(appendResult).ID, u.held(appendResult).ID
			u.Must("accept", string(first))
			verdict(t, u.accept(second).Task, envelope.Advisory, "doc changed", "same target")
			assert.Equal(t, "summary\n", u.Read("applied"))
		},
		"after a restart, in the caller's environment": func(t *testing.T, u user) {
			caller := user{u.With("PANEL=left"), u.session}
			id := caller.held(`echo "$PANEL" >applied`).ID
			u.Must("daemon", "stop")
			u.Must("accept", string(id))
			assert.Equal(t, "left\n", u.Read("applied"))
		},
		"an edit while the worker was stopped is a new reason": func(t *testing.T, u user) {
			u.Repo(project)
			id := u.held(appendResult).ID
			u.Must("daemon", "stop")
			u.Write("src/auth.go", "edit\n")
			verdict(t, u.accept(id).Task, envelope.Advisory, "src/auth.go changed", "doc changed")
			assert.False(t, u.Exists("applied"))
		},
		"dismiss is final, and keeps the result": func(t *testing.T, u user) {
			id := string(u.held(appendResult).ID)
			u.Must("dismiss", id)
			u.Done(task.ID(id))
			assert.NotContains(t, u.Must("inbox").Stdout, id)
			assert.Contains(t, u.Must("dismiss", id).Stderr, "already dismissed")
			assert.Equal(t, 1, u.Starter("accept", id).Code)
			assert.False(t, u.Exists("applied"))
			assert.Equal(t, "summary\n", rig.JSON[task.Task](u.Home, "show", id).Result)
		},
		"nothing to decide while the job runs": func(t *testing.T, u user) {
			job := u.start("true", "--probe", "true", "--apply", "touch applied")
			for _, verb := range []string{"accept", "dismiss"} {
				result := u.Starter(verb, string(job.id))
				assert.Equal(t, 1, result.Code)
				assert.Contains(t, result.Stderr, "has not ended")
			}
			assert.Equal(t, task.ApplyApplied, job.finish().Apply.State)
		},
	}.run(t, rig.New(t))
}
