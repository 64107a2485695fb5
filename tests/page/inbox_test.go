//go:build outside

package page

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const markup = `</pre></a><img src=x onerror="window.ran=1"><script>window.ran=1</script>"'&amp;`

// The steps share one tab, and until the last ones it is never loaded again.
func TestInboxInChromium(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	b := openInbox(t, h)
	b.shows("#empty", "Nothing here yet")
	require.NotContains(t, b.value("location.href"), "token")
	b.value("window.loadedOnce = true")

	applied := streamsTurnsAdvisoryAndIsApplied(t, h.For(t), b)
	cancelsAndDismisses(t, h.For(t), b)
	worksByKeyboard(t, h.For(t), b)
	require.Equal(t, "true undefined []", b.value("`${window.loadedOnce} ${window.ran} ${JSON.stringify(faults)}`"))
	require.Equal(t, "true", b.value(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`))

	b.resize(360, 700)
	require.Equal(t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"))
	light := b.value("getComputedStyle(document.body).backgroundColor")
	b.prefer("dark")
	b.await(fmt.Sprintf("getComputedStyle(document.body).backgroundColor != %q", light), "true")
	b.resize(1100, 900)

	inbox := b.value("location.href")
	b.MustElement(card(applied)).MustFocus()
	b.Keyboard.MustType(input.Enter)
	b.shows(".card.alone pre", markup)
	require.Equal(t, "undefined", b.value("window.ran"))
	b.MustElementR(".links a", "Workflow").MustClick()
	b.shows("body", h.Done(applied).Workflow)

	refusesAnotherSite(t, h.For(t), b, inbox)

	b.MustNavigate(inbox).MustWaitLoad()
	b.shows("#feed", "Waiting for you")
	h.Must("daemon", "stop")
	b.shows("#offline:not([hidden])", "starter ui")
}

func streamsTurnsAdvisoryAndIsApplied(t *testing.T, h *rig.Home, b tab) task.ID {
	t.Helper()
	const oddFile = `<img src=x onerror=ran=1>".txt`
	h.Repo(map[string]string{oddFile: "1", "b.txt": "1"})
	second, end := h.Latch(), h.Latch()
	id := h.With("MARKUP="+markup).Run("--title", markup, "--why", markup, "--apply", "touch applied", "--shell", "--",
		fmt.Sprintf(`printf '1%%%%\r\033[32mstep one\033[0m\n'; %s; echo "$MARKUP"; %s`, second.Wait(), end.Wait()))
	b.shows(card(id)+".running pre", "step one")
	require.Equal(t, "step one", b.MustElement(card(id)+" pre").MustText())
	second.Open()
	b.shows(card(id)+".running pre", "step one\n"+markup)

	h.Write(oddFile, "2")
	end.Open()
	b.shows(card(id)+".waiting .verdict", "onerror")
	b.shows(card(id)+" h3", markup)
	b.shows("#badge", "1")
	b.await("document.title", "(1) Inbox · Rouse")
	require.Equal(t, "0", b.value(`document.querySelectorAll("main :is(img, script)").length`))

	h.Write("b.txt", "2")
	b.click("#accept-" + string(id))
	b.shows(card(id)+".waiting .verdict", "b.txt")
	require.False(t, h.Exists("applied"), "b.txt was not on the screen")
	b.MustElement(card(id) + " .again input").MustClick()
	b.click("#accept-" + string(id))
	b.shows(card(id)+".applied .chip", "applied")
	require.True(t, h.Exists("applied"))
	b.shows("#chart", "You accepted 1")
	return id
}

func cancelsAndDismisses(t *testing.T, h *rig.Home, b tab) {
	t.Helper()
	waiting := held(h)
	b.click("#dismiss-" + string(waiting))
	b.shows(card(waiting)+" .chip", "dismissed")
	require.Equal(t, task.ApplyDismissed, h.Done(waiting).Apply.State)
	require.False(t, h.Exists("applied"))

	running := h.Run("--shell", "--", h.Latch().Wait())
	b.shows(card(running)+" .chip", "running")
	b.value("window.confirm = (question) => (window.asked = question)")
	b.click("#cancel-" + string(running))
	b.shows(card(running)+" .chip", "cancelled")
	require.Contains(t, b.value("window.asked"), "Stop this task")
	require.Equal(t, task.Cancelled, h.Done(running).Outcome.Kind)
}

func worksByKeyboard(t *testing.T, h *rig.Home, b tab) {
	t.Helper()
	h.Must("inbox", "--clear")
	older := h.Done(h.Run("--title", strings.Repeat("wide", 100), "--", "echo", strings.Repeat("wide", 800))).ID
	newer := h.Done(h.Run("--", "true")).ID
	b.await(`[...document.querySelectorAll(".card")].map((card) => card.id).join() + "."`, fmt.Sprintf("task-%s,task-%s.", newer, older))
	require.Equal(t, "true", b.value(fmt.Sprintf(`((box, text) => text.top < box.top && text.bottom <= box.bottom)(
		...[%q, %[1]q + " pre"].map((part) => document.querySelector(part).getBoundingClientRect()))`, card(older)+" .output")), "long output shows its end")
	b.value("document.activeElement.blur()")
	b.Keyboard.MustType(input.KeyJ, input.KeyJ, input.KeyK, input.KeyR)
	b.shows(".rows "+card(newer), "true")
	require.Equal(t, "task-"+string(older), b.value("document.activeElement.id"), "the focus outlives a refresh")
	require.Equal(t, []task.ID{older}, inInbox(h))
}

// refusesAnotherSite has a page on another port post a form, in a browser that is signed in.
func refusesAnotherSite(t *testing.T, h *rig.Home, b tab, inbox string) {
	t.Helper()
	waiting := held(h)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<html><form method="post" action="%stasks/%s/dismiss"><button>go</button></form>`, inbox, waiting)
	}))
	defer site.Close()
	b.MustNavigate(site.URL)
	b.click("form")
	b.shows("body", "Refused a request from another site")
	require.True(t, h.Done(waiting).AwaitsDecision())
}
