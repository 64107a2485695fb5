//go:build outside

package page

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
	gh "github.com/rouse/rouse/tests/githubmock"
	"github.com/rouse/rouse/tests/rig"
	"github.com/rouse/rouse/tests/testapp"
)

func TestAWaitForCIOnThePage(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	b := openInbox(t, h)
	b.prefer("light")
	bin := h.Path("bin")
	h = h.With("PATH="+bin+":"+h.Env.Get("PATH"), "ROUSE_CI_INTERVAL=10ms")
	gh.New(h, "new", bin).Play(gh.Script{Scene: func(string, int) gh.Scene { return gh.Scene{Runs: []gh.Run{gh.Failing(1, "TestLogin")}} }})
	h.Shell("git push -q origin HEAD")
	id := h.Done(rig.JSON[api.Dispatched](h, "ci").ID).ID
	b.shows(card(id)+" .cause", "TestLogin")
	require.NotContains(t, b.value("document.body.innerText"), "starter rerun", "that command would not run CI again")
	b.shootBoth("ci")

	h.Shell("git commit -q --allow-empty -m fix && git push -q origin HEAD")
	b.shows(card(id)+" .chip", "overtaken")
	b.shows(card(id)+" .verdict", "origin/"+gh.Branch+" is now at")
	b.shootBoth("ci-overtaken")
}

func TestARefreshedCheckOnThePage(t *testing.T) {
	t.Parallel()
	h := rig.New(t).With("ROUSE_SESSION=chat")
	h.Configure("wake: {command: echo acknowledged}")
	h.Repo(map[string]string{"code": "first"})
	b := openInbox(t, h)
	b.prefer("light")
	latch := h.Latch()
	first := h.Run("--refresh", "--kind", "check", "--title", "go test ./...", "--shell", "--", "cat code; "+latch.Wait())
	latch.Reached()
	h.Write("code", "second")
	latch.Open()
	b.shows(".card .notes", "because task "+string(first)+" was stale")
	b.shows(".card .output", "second")
	b.shootBoth("refreshed")
	b.MustElement(card(first) + " .title").MustClick()
	b.shows(".card.alone .chip", "overtaken")
	b.shootBoth("refreshed-first")
}

func TestAProductsTasksOnThePage(t *testing.T) {
	t.Parallel()
	h, app := rig.New(t), testapp.New(t)
	app.On(api.CallState, func(w http.ResponseWriter, _ *http.Request, _ testapp.Call) {
		fmt.Fprint(w, `{"state": {"version": 2}}`)
	})
	app.On(api.CallJob, func(w http.ResponseWriter, r *http.Request, call testapp.Call) {
		if testapp.As[api.AppJob](call).Task == "held" {
			testapp.Line(w, `{"result": {"text": "A shorter opening."}}`)
			return
		}
		testapp.Line(w, `{"progress": {"done": 2, "of": 5}, "output": "translating chapter 3"}`)
		<-r.Context().Done()
	})
	dev, _ := h.Dev(rig.FreeAddress(t), app.URL)
	app.Secret = dev.Secret
	service, err := client.FindService(h.Env.With("ROUSE_URL", dev.URL).With("ROUSE_TOKEN", dev.Token))
	require.NoError(t, err)
	run := func(spec string) {
		_, err := service.Do(t.Context(), api.Run.Path, []byte(`{"spec": {`+spec+`}}`))
		require.NoError(t, err)
	}
	run(`"id": "held", "owner": "ada", "call": {"job": "rewrite"}, "seen": {"version": 1}, "contract": {"depends": ["version"]}, "delivery": {"apply": "app"}`)
	run(`"id": "running", "owner": "grace", "call": {"job": "translate"}`)

	b := newTab(t, h)
	b.prefer("light")
	b.MustNavigate(dev.Page).MustWaitLoad()
	b.shows(card("held"), "A shorter opening.")
	b.shows(card("held")+" .meta", "for ada")
	b.shows(card("running"), `"done":2`)
	b.shows(card("running")+" .output", "translating chapter 3")
	b.shows(card("held")+" .plan", "Accept posts toapp")
	b.shootBoth("product")
	b.click("#accept-held")
	require.True(t, testapp.As[api.AppApply](app.Await(api.CallApply, "held", 1)).Accepted)
	b.shows(card("held")+" .chip", string(task.Applied))
	b.MustElement(card("held") + " .title").MustClick()
	b.shows("dl.panel", "rewrite")
	b.shootBoth("product-task")
	require.Equal(t, "translating chapter 3\n", h.With("ROUSE_HOME="+string(dev.Home)).Must("logs", "running").Stdout)
}
