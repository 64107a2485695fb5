package service

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

func TestTheBaselineIsWhatWasSeen(t *testing.T) {
	p := newProduct(t, "")
	p.version.Store(1)
	p.run("stale", "", applied, `"seen": {"version": 0, "open": null}`)
	held := p.settled("stale")
	require.Equal(t, task.Waiting, held.Standing())
	require.Len(t, held.Verdict.Reasons, 1)
	require.Contains(t, held.Verdict.Reasons[0], "version")
	require.Nil(t, held.Seen)
	require.Equal(t, task.Applied, p.steer("accept", "stale").Standing())
	require.True(t, testapp.As[api.AppApply](p.app.Await(api.CallApply, "stale", 1)).Accepted)

	p.run("fresh", "", applied, `"seen": {"version": 2}`)
	require.Equal(t, task.Applied, p.settled("fresh").Standing())
}

func TestTheAppHasTheLastWord(t *testing.T) {
	p := newProduct(t, "")
	p.app.On(api.CallApply, func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		p.version.Add(1)
		p.apply(w, r, call)
	})
	p.run("a", "", applied)
	require.Contains(t, strings.Join(p.settled("a").Apply.HeldFor, ""), "it was saved meanwhile")
}

func TestAnApplyOutlastsADeploy(t *testing.T) {
	p := newProduct(t, "")
	p.app.On(api.CallApply, inTurn(answersStatus(http.StatusTooManyRequests), answersStatus(http.StatusBadGateway), answersStatus(http.StatusServiceUnavailable), p.apply))
	p.run("a", "", applied)
	require.Equal(t, task.Applied, p.settled("a").Standing())

	p.app.On(api.CallApply, answersStatus(http.StatusServiceUnavailable))
	p.run("b", "", applied, `"on_timeout": "2s"`)
	held := p.settled("b")
	require.Equal(t, task.Waiting, held.Standing())
	require.Equal(t, held.Verdict.Reasons, call[task.Task](p.server, "get", `{"id": "b", "owner": "ada"}`).Apply.HeldFor, "a reading keeps the reason")
	p.app.On(api.CallApply, p.apply)
	require.Equal(t, task.Applied, p.steer("accept", "b").Standing())
	require.EqualValues(t, 2, p.version.Load())
}

func TestAnApplyToAnAddressOutlastsADeployToo(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer target.Close()
	h := rig.New(t)
	require.Equal(t, task.Applied, h.Done(h.Run("--probe", "true", "--apply", target.URL, "--", "true")).Standing())
	require.EqualValues(t, 2, calls.Load())
}

func TestAnApplyThatGetsNoAnswer(t *testing.T) {
	p := newProduct(t, "")
	const repeatable = `"contract": {"depends": ["version"]}, "delivery": {"apply": "app", "safe_to_repeat": true}`
	writesAndDies := func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		p.apply(w, r, call)
		hangsUp(w, r, call)
	}
	p.app.On(api.CallApply, writesAndDies)
	p.run("once", "", applied)
	require.Equal(t, task.ApplyUnknown, p.settled("once").Apply.State)
	require.Len(t, p.app.Calls(api.CallApply, "once"), 1)

	p.app.On(api.CallApply, inTurn(writesAndDies, answersStatus(http.StatusServiceUnavailable), answersStatus(http.StatusOK)))
	p.run("again", "", repeatable)
	require.Equal(t, task.Applied, p.settled("again").Standing())
	calls := p.app.Calls(api.CallApply, "again")
	require.Equal(t, []any{calls[0].ID, string(calls[0].Body)}, []any{calls[2].ID, string(calls[2].Body)}, "its own write is no change")

	p.app.On(api.CallApply, hangsUp)
	p.run("never", "", repeatable, `"on_timeout": "2s"`)
	require.Contains(t, strings.Join(p.settled("never").Apply.HeldFor, ""), "may have applied it")
	p.app.On(api.CallApply, p.apply)
	require.Equal(t, task.Applied, p.steer("accept", "never").Standing())
}

func TestStateThatCannotBeReadIsTriedAgain(t *testing.T) {
	p := newProduct(t, "")
	const seen = `"seen": {"version": 0, "open": null}`
	p.app.On(api.CallState, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		http.Error(w, "database shop_production is starting up", http.StatusInternalServerError)
	})
	p.run("held", "", applied, seen, `"on_timeout": "1s"`)
	p.run("waits", "", applied, seen)
	told := testapp.As[api.AppNotice](p.app.Await(api.CallNotice, "waits", 1)).Notice
	require.False(t, told.Task.AwaitsDecision())
	require.Contains(t, told.Text, "It is checked again")
	held := p.settled("held")
	require.Equal(t, task.Waiting, held.Standing())
	require.NotRegexp(t, `127\.0|shop_production`, held.NoticeText(true))
	require.Equal(t, task.Waiting, call[api.Steered](p.server, "accept", fmt.Sprintf(`{"id": "held", "owner": "ada", "changes": [%q]}`, held.Verdict.ID())).Standing(),
		"not even an accept sends the app an apply with nothing to compare")

	p.app.On(api.CallState, p.state)
	require.Equal(t, task.Applied, p.settled("waits").Standing())
	require.Empty(t, p.app.Calls(api.CallApply, "held"))
}
