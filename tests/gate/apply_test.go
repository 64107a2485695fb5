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
		"gets the result and the checked values": func(t *testing.T, u user) {
			done := u.applyNow(`cat >input; echo "$ROUSE_TASK $ROUSE_KEY_DOC_VERSION" >env; ` + appendResult)
			assert.Equal(t, task.ApplyApplied, done.Apply.State)
			assert.Equal(t, "summary\n", u.Read("applied"))
			assert.Equal(t, string(done.ID)+" 7 $(touch pwned)\n", u.Read("env"))
			assert.False(t, u.Exists("pwned"))
			var input applyInput
			require.NoError(t, json.Unmarshal([]byte(u.Read("input")), &input))
			assert.Equal(t, applyInput{ID: done.ID, Keys: map[string]string{"doc.version": "7 $(touch pwned)"}, Probes: []string{"fare"}}, input)
			assert.Equal(t, task.ApplyApplied, u.Notice(done.ID, task.NoticeApply).Task.Apply.State)
		},
		"a conflict waits for a decision": func(t *testing.T, u user) {
			done := u.applyNow("if test -e free; then " + appendResult + "; else echo 'conflict: at version 8'; fi")
			verdict(t, done, envelope.Advisory, "conflict: at version 8")
			assert.Equal(t, 1, u.Starter("accept", string(done.ID)).Code, "the target still refuses")
			u.Write("free", "")
			assert.Equal(t, task.ApplyApplied, u.accept(done.ID).Apply.State)
			assert.Equal(t, "summary\n", u.Read("applied"))
		},
		"a conflict is no change to the target": func(t *testing.T, u user) {
			later := u.start("true", "--probe", "true", "--apply", "true")
			u.Done(u.Run("--probe", "true", "--apply", "echo conflict", "--", "true"))
			assert.Equal(t, task.ApplyApplied, later.finish().Apply.State)
		},
		"a failure is told and not repeated": func(t *testing.T, u user) {
			done := u.applyNow(appendResult + "; echo disk full >&2; exit 3")
			assert.Equal(t, task.ApplyFailed, done.Apply.State)
			assert.Contains(t, u.Notice(done.ID, task.NoticeApply).Text, "disk full")
			assert.Equal(t, 1, u.Starter("accept", string(done.ID)).Code)
			u.Must("redeliver", string(done.ID))
			u.Done(done.ID)
			assert.Equal(t, "summary\n", u.Read("applied"))
		},
		"a failed job is never applied": func(t *testing.T, u user) {
			done := u.Done(u.Run("--probe", "true", "--apply", "touch applied", "--", "false"))
			assert.Equal(t, task.ApplySkipped, done.Apply.State)
			assert.Contains(t, u.Starter("accept", string(done.ID)).Stderr, "the job did not succeed")
			assert.False(t, u.Exists("applied"))
		},
		"its own writes are no change": func(t *testing.T, u user) {
			u.Repo(project)
			id := u.Run("--apply", "echo fixed >src/auth.go", "--", "true")
			verdict(t, u.Done(id), envelope.Applicable)
			u.Must("redeliver", string(id))
			verdict(t, u.Done(id), envelope.Applicable)
		},
		"the gate runs again inside the lock": func(t *testing.T, u user) {
			// The probe's third reading is the one before the apply.
			done := u.Done(u.Run("--probe", "echo >>reads; test $(wc -l <reads) -lt 3 || echo moved", "--apply", "touch applied", "--", "true"))
			verdict(t, u.Notice(done.ID, task.NoticeResult).Task, envelope.Applicable)
			verdict(t, done, envelope.Advisory, "changed")
			assert.True(t, done.AwaitsDecision())
			assert.False(t, u.Exists("applied"))
		},
		"of many at the same instant, one applies": func(t *testing.T, u user) {
			latch := u.Latch()
			var ids []task.ID
			for range 5 {
				ids = append(ids, u.Run("--max-age", "1h", "--apply", `echo "$ROUSE_TASK" >>applied`, "--shell", "--", latch.Wait()))
			}
			latch.Open()
			applied := slices.DeleteFunc(ids, func(id task.ID) bool { return u.Done(id).AwaitsDecision() })
			require.Len(t, applied, 1)
			assert.Equal(t, string(applied[0])+"\n", u.Read("applied"))
		},
		"a task dispatched during another's apply is held": func(t *testing.T, u user) {
			applying := u.Latch()
			first := u.Run("--max-age", "1h", "--apply", applying.Wait(), "--", "true")
			applying.Reached()
			second := u.start("true", "--max-age", "1h", "--apply", "touch applied")
			applying.Open()
			u.Done(first)
			verdict(t, second.finish(), envelope.Advisory, string(first)+" applied its result")
		},
	}.run(t, rig.New(t))
}

func TestApplyOverHTTP(t *testing.T) {
	serve := func(t *testing.T, handle http.HandlerFunc) (url string, calls *atomic.Int32) {
		t.Helper()
		calls = new(atomic.Int32)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { calls.Add(1); handle(w, r) }))
		t.Cleanup(server.Close)
		return server.URL, calls
	}
	all := cases{
		"posts the result and the checked values": func(t *testing.T, u user) {
			inputs := make(chan applyInput, 1)
			url, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
				var input applyInput
				assert.NoError(t, json.NewDecoder(r.Body).Decode(&input))
				inputs <- input
			})
			id := u.held(url).ID
			require.Equal(t, task.ApplyApplied, u.accept(id).Apply.State)
			assert.Equal(t, applyInput{ID: id, Accepted: true, Keys: map[string]string{"doc": "b", "goal": "ship"}, Result: "summary\n"}, <-inputs)
		},
		"no answer is unknown": func(t *testing.T, u user) {
			url, calls := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			assert.Equal(t, task.ApplyUnknown, u.applyNow(url).Apply.State)
			assert.EqualValues(t, 1, calls.Load())
		},
	}
	for status, state := range map[int]task.ApplyState{204: task.ApplyApplied, 409: task.ApplyPending, 412: task.ApplyPending, 307: task.ApplyFailed, 503: task.ApplyFailed} {
		all[http.StatusText(status)] = func(t *testing.T, u user) {
			url, calls := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			})
			assert.Equal(t, state, u.applyNow(url).Apply.State)
			assert.EqualValues(t, 1, calls.Load())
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
