//go:build outside

package sdk

import (
	"flag"
	"fmt"
	"regexp"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

var shots = flag.String("shots", "", "save pictures of the inbox in this `directory`")

// tab is one user's page, with cookies of its own.
type tab struct {
	*rod.Page
	t *testing.T
}

func open(t *testing.T, browser *rod.Browser, address string) tab {
	t.Helper()
	page := browser.MustIncognito().MustPage().Timeout(5 * rig.Patience)
	// Only the tab in front counts as seen, and a hidden one holds no connection.
	require.NoError(t, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(page))
	return tab{page.MustNavigate(address).MustWaitLoad(), t}
}

// inboxRoot is the element's own tree, or the React example's section.
const inboxRoot = `(document.querySelector("rouse-inbox")?.shadowRoot ?? document.querySelector("#inbox"))`

func (b tab) value(expression string) string {
	result, err := b.Eval("() => String(" + expression + ")")
	if err != nil {
		return err.Error()
	}
	return result.Value.Str()
}

func (b tab) await(expression, pattern string) {
	b.t.Helper()
	rig.Until(b.t, func() bool { return regexp.MustCompile(pattern).MatchString(b.value(expression)) }, func() string {
		return fmt.Sprintf("%s to match %q; it is %q, and the inbox says %q", expression, pattern, b.value(expression), b.value(inboxRoot+".textContent"))
	})
}

func (b tab) inboxSays(pattern string) {
	b.t.Helper()
	b.await(inboxRoot+".textContent", pattern)
}

func (b tab) badgeIs(text string) {
	b.t.Helper()
	b.await(inboxRoot+`.querySelector("mark, [part=badge]:not([hidden])")?.textContent ?? ""`, "^"+text+"$")
}

// press presses one of the inbox's buttons by keyboard.
func (b tab) press(label string) {
	b.t.Helper()
	b.MustElementByJS(fmt.Sprintf(`() => [...%s.querySelectorAll("button")].find((b) => b.textContent === %q) ?? null`, inboxRoot, label)).MustFocus().MustType(input.Enter)
}

// fits checks the page at a desktop's and a phone's width.
func (b tab) fits(name string) {
	b.t.Helper()
	for _, width := range []int{360, 900} {
		b.MustSetViewport(width, 700, 1, false)
		b.await("innerWidth", fmt.Sprint(width))
		require.Equal(b.t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"), "at %d pixels", width)
		if *shots != "" {
			b.MustScreenshotFullPage(fmt.Sprintf("%s/%s-%d.png", *shots, name, width))
		}
	}
}
