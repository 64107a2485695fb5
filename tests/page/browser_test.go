//go:build outside

package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/chromium"
	"github.com/rouse/rouse/tests/rig"
)

// tab is a page in real Chromium, which can reach nothing but loopback.
type tab struct {
	*rod.Page
	t *testing.T
}

func openInbox(t *testing.T, h *rig.Home) tab {
	t.Helper()
	b := newTab(t, h)
	b.MustNavigate(rig.JSON[api.UIReply](h, "ui").Inbox).MustWaitLoad()
	return b
}

func newTab(t *testing.T, h *rig.Home) tab {
	t.Helper()
	page := tab{chromium.Start(t, h).MustPage().Timeout(5 * rig.Patience), t}
	page.resize(1100, 900)
	// A script error, or anything that the page's policy blocks, is kept for the test's end.
	page.MustEvalOnNewDocument(`window.faults = [];
		addEventListener("error", (e) => faults.push(e.message));
		addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
		addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective + " " + e.blockedURI));`)
	return page
}

func (b tab) resize(width, height int) {
	b.MustSetViewport(width, height, 1, false)
	b.await("`<${innerWidth}>`", fmt.Sprintf("<%d>", width))
}

func (b tab) prefer(scheme string) {
	features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}}
	require.NoError(b.t, proto.EmulationSetEmulatedMedia{Features: features}.Call(b))
}

// value evaluates a JavaScript expression. While the tab navigates, it gives the error's text.
func (b tab) value(expression string) string {
	result, err := b.Eval("async () => String(await (" + expression + "))")
	if err != nil {
		return err.Error()
	}
	return result.Value.Str()
}

func (b tab) await(expression, part string) {
	b.t.Helper()
	rig.Until(b.t, func() bool { return strings.Contains(b.value(expression), part) }, func() string {
		return fmt.Sprintf("%s to hold %q; the page says:\n%.1500s", expression, part, b.value("document.body.innerText"))
	})
}

// awaitRefresh waits until a refresh that began after this call has been drawn.
func (b tab) awaitRefresh() {
	b.t.Helper()
	b.value("performance.clearResourceTimings()")
	b.await(`performance.getEntriesByName(location.href, "resource").length >= 3`, "true")
}

// shows waits until an element holds a text.
func (b tab) shows(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.textContent", selector), text)
}

// click clicks a form's button until the form is sent. A refresh may move the
// button, or make it refuse clicks for a moment, just as the pointer comes down.
func (b tab) click(form string) {
	b.t.Helper()
	b.MustElement(form).MustEval(`() => {
		window.unsent = true;
		this.addEventListener("submit", () => (window.unsent &&= Boolean(this.querySelector("button").ariaDisabled)));
	}`)
	rig.Eventually(b.t, form+" to be sent", func() bool {
		b.MustElement(form + " button:not([aria-disabled])").MustClick()
		return b.value("window.unsent") != "true"
	})
}

func card(id task.ID) string { return "#task-" + string(id) }
