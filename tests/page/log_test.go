//go:build outside

package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

func logIsAPage(t *testing.T, h *rig.Home, b tab) {
	latch := h.Latch()
	id := h.Run("--title", "make test", "--shell", "--",
		`head -c 100000000 /dev/zero | tr '\0' '\n'; seq -f "$(printf '\033[32mok\033[0m')  example.com/shop/package%g" 9000; `+latch.Wait()+"; echo the end")
	b.MustElementR(card(id)+" .links a", "Log").MustClick()
	b.shows("#log", "ok  example.com/shop/package9000")
	require.NotContains(t, b.value("document.body.textContent"), "[32m")
	b.shows("#place", "The end of 100 MB")
	require.Equal(t, "true", b.value("document.documentElement.outerHTML.length < 200000"), "only a part is sent")
	b.shootBoth("log")
	latch.Open()
	b.shows("#log", "package9000\nthe end")

	var first int
	_, err := fmt.Sscanf(strings.TrimSpace(b.MustElement("#log").MustText()), "ok  example.com/shop/package%d", &first)
	require.NoError(t, err)
	b.MustElement("#earlier").MustClick()
	b.await(`document.querySelector("#log").textContent + "$"`, fmt.Sprintf("ok  example.com/shop/package%d$", first-1))
	b.MustElement("#back").MustClick()
	b.shows("dl.panel", "Command")
}

func outputHoldsStill(t *testing.T, h *rig.Home, b tab) {
	second, third := h.Latch(), h.Latch()
	id := h.Run("--shell", "--", "seq 100; "+second.Wait()+"; seq 101 5000; "+third.Wait()+"; seq 5001 9000")
	output := "#output-" + string(id)
	b.shows(output, "100")
	b.value(fmt.Sprintf("(window.box = document.querySelector(%q)).scrollTop = -300", output))
	const view = "`${box.scrollTop} ${box.textContent}`"
	before := b.value(view)
	second.Open()
	third.Reached()
	b.awaitRefresh()
	require.Equal(t, before, b.value(view))
	b.value("box.scrollTop = 0")
	b.shows(output, "5000")

	b.value(`((text) => getSelection().setBaseAndExtent(text, text.length - 9, text, text.length))(box.firstChild.firstChild)`)
	third.Open()
	b.shows(card(id)+" .chip", "not checked")
	b.shows(card(id)+" .notes", "No files were checked")
	require.Equal(t, "4999\n5000", b.value("getSelection()"))
	b.value("getSelection().removeAllRanges()")
	b.shows(output, "9000")
}

// follow clicks a link, and waits until its page has loaded.
func (b tab) follow(link string) {
	b.t.Helper()
	b.value("window.isOld = true")
	b.MustElement(link).MustClick()
	b.await(`window.isOld + " " + document.readyState`, "undefined complete")
}

const hereIsInView = `((row, box) => row.top >= box.top && row.bottom <= box.bottom)(here.getBoundingClientRect(), log.getBoundingClientRect())`

func errorIsFoundInALongLog(t *testing.T, h *rig.Home, b tab) {
	id := h.Done(h.Run("--title", "npm test", "--shell", "--", `pass() { seq -f "$(printf '\033[32m✓\033[0m') renders the cart with %g items, and keeps the total right" $1 $2; }
		pass 1 700; echo 'warning: <b>slow</b> test'; pass 701 1500; printf '\033[1;31mTypeError\033[0m: cannot read properties of undefined\n'
		pass 1501 2900; echo 'another Slow test'; pass 2901 3000; exit 1`)).ID
	b.follow(card(id) + " .cause a")
	b.shows("#here .red.bold", "TypeError")
	b.await(hereIsInView, "true")
	b.shootBoth("log-cause")

	b.MustElement("#q").MustSelectAllText().MustInput("TEST slow").MustType(input.Enter)
	b.shows("#hits", "2 lines found")
	b.shows("#here", "warning: <b>slow</b> test")
	b.awaitRefresh()
	b.follow("#hits a:last-child")
	b.shows("#here", "another Slow test")
	b.await(hereIsInView, "true")
	b.MustElement("#q").MustSelectAllText().MustInput("cart").MustType(input.Enter)
	b.shows("#hits", "Find more")
	b.shootBoth("log-search")
	b.follow("#hits a:last-child")
	b.shows("#here", "with 101 items")
	b.MustElement("#q").MustSelectAllText().MustInput("nowhere").MustType(input.Enter)
	b.shows("#hits", "No line has these words")

	b.follow("#first")
	require.Equal(t, 3003, strings.Count(b.readOn("#later"), "\n"))
}

// readOn gives the text of each part, as far as a link leads.
func (b tab) readOn(link string) (text string) {
	for {
		if text += b.value("log.textContent") + "\n"; !b.MustHas(link) {
			return text
		}
		b.follow(link)
	}
}

func longLineLosesNothing(t *testing.T, h *rig.Home, b tab) {
	id := h.Done(h.Run("--shell", "--", "seq -s, 40000")).ID
	b.follow(card(id) + " .links a")
	want := len(strings.TrimSpace(h.Shell("seq -s, 40000")))
	require.Len(t, strings.ReplaceAll(b.readOn("#earlier"), "\n", ""), want)
}

func pausedLogSaysSo(t *testing.T, h *rig.Home, b tab) {
	latch := h.Latch()
	id := h.Run("--shell", "--", "seq 30000; "+latch.Wait()+"; seq 30001 90000; echo error: the end; exit 1")
	b.follow(card(id) + " .links a")
	b.shows("#log", "30000")
	b.value(`getSelection().selectAllChildren(log)`)
	earlier := b.value("earlier.href")
	latch.Open()
	b.shows(".chip", "failed")
	b.shows(".paused + .resume", "Paused")
	require.NotContains(t, b.value("log.textContent"), "error")
	require.Equal(t, earlier, b.value("earlier.href"), "Earlier leads to what comes before the text that is shown")
	b.shootBoth("log-paused")
	b.MustElement(".resume").MustClick()
	b.shows("#log", "error: the end")
	require.False(t, b.MustHas(".paused"))
}

func tailFileIsInTheLog(t *testing.T, h *rig.Home, b tab) {
	id := h.Done(h.Run("--tail-file", "build.log", "--shell", "--", "echo starting; { echo API_TOKEN=made-up-12345; seq 100; echo it used made-up-12345; } >build.log")).ID
	b.follow(card(id) + " .links a")
	b.shows("#log", "starting\n\n[build.log]\nAPI_TOKEN=")
	b.shows("#log", "\n1\n2\n")
	require.NotContains(t, b.value("log.textContent"), "made-up")
}
