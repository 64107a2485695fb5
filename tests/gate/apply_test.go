package gate

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// applyInput is the wire form, as an applier in any language reads it.
type applyInput struct {
	ID       task.ID
	Accepted bool
	Keys     map[string]string
	Probes   []string
	Result   string
}

func (u user) applyNow(apply string) task.Task {
	u.T.Helper()
	u.set("doc.version=7 $(touch pwned)")
	return u.Done(u.Run("--depends", "doc.version", "--probe", "echo fare", "--apply", apply, "--shell", "--", `echo summary >"$ROUSE_RESULT"`))
}

func TestApplyByCommand(t *testing.T) {
	cases{
		"gets the result and the checked values": func(u user) {
			done := u.applyNow(`cat >input; echo "$ROUSE_TASK $ROUSE_KEY_DOC_VERSION" >env; ` + appendResult)
			assert.Equal(u.T, task.ApplyApplied, done.Apply.State)
			assert.Equal(u.T, "summary\n", u.Read("applied"))
			assert.Equal(u.T, string(done.ID)+" 7 $(touch pwned)\n", u.Read("env"))
			assert.False(u.T, u.Exists("pwned"))
			var input applyInput
			require.NoError(u.T, json.Unmarshal([]byte(u.Read("input")), &input))
			assert.Equal(u.T, applyInput{ID: done.ID, Keys: map[string]string{"doc.version": "7 $(touch pwned)"}, Probes: []string{"fare"}}, input)
			assert.Equal(u.T, task.ApplyApplied, u.Notice(done.ID, task.NoticeApply).Task.Apply.State)
		},
		"a conflict waits for a decision": func(u user) {
			done := u.applyNow("if test -e free; then " + appendResult + "; else echo 'conflict: at version 8'; fi")
			verdict(u.T, done, envelope.Advisory, "conflict: at version 8")
			assert.Equal(u.T, 1, u.Starter("accept", string(done.ID)).Code, "the target still refuses")
			u.Write("free", "")
			assert.Equal(u.T, task.ApplyApplied, u.accept(done.ID).Apply.State)
			assert.Equal(u.T, "summary\n", u.Read("applied"))
		},
		"a conflict is no change to the target": func(u user) {
			later := u.start("true", "--probe", "true", "--apply", "true")
			u.Done(u.Run("--probe", "true", "--apply", "echo conflict", "--", "true"))
			assert.Equal(u.T, task.ApplyApplied, later.finish().Apply.State)
		},
		"a failure is told and not repeated": func(u user) {
			done := u.applyNow(appendResult + "; echo disk full >&2; exit 3")
			assert.Equal(u.T, task.ApplyFailed, done.Apply.State)
			assert.Contains(u.T, u.Notice(done.ID, task.NoticeApply).Text, "disk full")
			u.Must("redeliver", string(done.ID))
			u.Done(done.ID)
			assert.Equal(u.T, "summary\n", u.Read("applied"))
		},
		"a result that was only printed empties no file": func(u user) {
			u.Write("summary", "the old one")
			done := u.Done(u.Run("--probe", "true", "--apply", `cat "$ROUSE_RESULT" >summary`, "--", "echo", "the new one"))
			assert.Equal(u.T, task.ApplyFailed, done.Apply.State)
			assert.Contains(u.T, done.Apply.Detail, "the job wrote no such file")
			assert.Equal(u.T, "the old one", u.Read("summary"))
		},
		"a failed job is never applied": func(u user) {
			done := u.Done(u.Run("--probe", "true", "--apply", "touch applied", "--", "false"))
			assert.Equal(u.T, task.ApplySkipped, done.Apply.State)
			assert.Contains(u.T, u.Starter("accept", string(done.ID)).Stderr, "the job did not succeed")
			assert.False(u.T, u.Exists("applied"))
		},
		"its own writes are no change": func(u user) {
			u.Repo(project)
			id := u.Run("--apply", "echo fixed >src/auth.go", "--", "true")
			verdict(u.T, u.Done(id), envelope.Applicable)
			u.Must("redeliver", string(id))
			verdict(u.T, u.Done(id), envelope.Applicable)
		},
		"the gate runs again inside the lock": func(u user) {
			// The probe's third reading is the one before the apply.
			done := u.Done(u.Run("--probe", "echo >>reads; test $(wc -l <reads) -lt 3 || echo moved", "--apply", "touch applied", "--", "true"))
			verdict(u.T, u.Notice(done.ID, task.NoticeResult).Task, envelope.Applicable)
			verdict(u.T, done, envelope.Advisory, "changed")
			assert.True(u.T, done.AwaitsDecision())
			assert.False(u.T, u.Exists("applied"))
		},
		"of many at the same instant, one applies": func(u user) {
			latch := u.Latch()
			var ids []task.ID
			for range 5 {
				ids = append(ids, u.Run("--max-age", "1h", "--apply", `echo "$ROUSE_TASK" >>applied`, "--shell", "--", latch.Wait()))
			}
			latch.Open()
			applied := slices.DeleteFunc(ids, func(id task.ID) bool { return u.Done(id).AwaitsDecision() })
			require.Len(u.T, applied, 1)
			assert.Equal(u.T, string(applied[0])+"\n", u.Read("applied"))
		},
		"a task dispatched during another's apply is held": func(u user) {
			applying := u.Latch()
			first := u.Run("--max-age", "1h", "--apply", applying.Wait(), "--", "true")
			applying.Reached()
			second := u.start("true", "--max-age", "1h", "--apply", "touch applied")
			applying.Open()
			u.Done(first)
			verdict(u.T, second.finish(), envelope.Advisory, string(first)+" applied its result")
		},
	}.run(t, rig.New(t))
}

func TestApplyOverHTTP(t *testing.T) {
	serve := func(u user, handle http.HandlerFunc) (url string, calls *atomic.Int32) {
		calls = new(atomic.Int32)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { calls.Add(1); handle(w, r) }))
		u.T.Cleanup(server.Close)
		return server.URL, calls
	}
	all := cases{
		"posts the result and the checked values": func(u user) {
			inputs := make(chan applyInput, 1)
			url, _ := serve(u, func(_ http.ResponseWriter, r *http.Request) {
				var input applyInput
				assert.NoError(u.T, json.NewDecoder(r.Body).Decode(&input))
				inputs <- input
			})
			id := u.held(url).ID
			require.Equal(u.T, task.ApplyApplied, u.accept(id).Apply.State)
			assert.Equal(u.T, applyInput{ID: id, Accepted: true, Keys: map[string]string{"doc": "b", "goal": "ship"}, Result: "summary\n"}, <-inputs)
		},
		"no answer is unknown": func(u user) {
			url, calls := serve(u, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			assert.Equal(u.T, task.ApplyUnknown, u.applyNow(url).Apply.State)
			assert.EqualValues(u.T, 1, calls.Load())
		},
	}
	for status, state := range map[int]task.ApplyState{204: task.ApplyApplied, 409: task.ApplyPending, 412: task.ApplyPending, 307: task.ApplyFailed, 500: task.ApplyFailed} {
		all[http.StatusText(status)] = func(u user) {
			url, calls := serve(u, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			})
			assert.Equal(u.T, state, u.applyNow(url).Apply.State)
			assert.EqualValues(u.T, 1, calls.Load())
		}
	}
	all.run(t, rig.New(t))
}

func TestAnApplyCutShortIsNeverRepeated(t *testing.T) {
	u := newUser(t, rig.New(t))
	applying := u.Latch()
	other := u.start("true", "--max-age", "1h", "--apply", "true")
	id := u.Run("--max-age", "1h", "--apply", "echo once >>applied; "+applying.Wait(), "--", "true")
	applying.Reached()
	u.KillWorker()

	assert.Equal(t, task.ApplyUnknown, u.Done(id).Apply.State)
	assert.Contains(t, u.Notice(id, task.NoticeApply).Text, "check the target")
	assert.Equal(t, 1, u.Starter("accept", string(id)).Code)
	u.Must("redeliver", string(id))
	assert.Equal(t, task.ApplyUnknown, u.Done(id).Apply.State)
	assert.Equal(t, "once\n", u.Read("applied"))
	verdict(t, other.finish(), envelope.Advisory, "same target")
}
