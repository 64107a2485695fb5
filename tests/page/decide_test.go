//go:build outside

package page

import (
	"os"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func unseenTabMarksNothing(t *testing.T, h *rig.Home, b tab) {
	latch := h.Latch()
	id := h.Run("--shell", "--", latch.Wait())
	b.follow(card(id) + " .title")
	hide := `Object.defineProperty(document, "hidden", { get: () => !sessionStorage.seen, configurable: true }); document.dispatchEvent(new Event("visibilitychange"))`
	remove, err := b.EvalOnNewDocument(hide)
	require.NoError(t, err)
	defer func() { require.NoError(t, remove()) }()
	b.MustEval("() => {" + hide + "}")
	latch.Open()
	h.Done(id)
	t.Log("a new worker makes the tab load its page again")
	before := b.value("location.host")
	h.Must("daemon", "stop")
	h.Must("daemon", "start")
	rig.Eventually(t, "the tab to move to the new worker", func() bool {
		b.value(`document.dispatchEvent(new Event("visibilitychange"))`)
		return b.value("location.host != '"+before+"' && performance.getEntriesByName(location.href, 'resource').length > 1") == "true"
	})
	require.Equal(t, []task.ID{id}, inInbox(h))
	b.value(`(sessionStorage.seen = 1, document.dispatchEvent(new Event("visibilitychange")))`)
	rig.Eventually(t, "the tab that is seen to mark it", func() bool { return len(inInbox(h)) == 0 })
}

func eachFileHasADiffOrAReason(_ *testing.T, h *rig.Home, b tab) {
	h.Repo(map[string]string{"a-large.txt": "short\n", "b.bin": "text\n", "notes.md": "old\n"})
	latch := h.Latch()
	id := h.Run("--title", "Rewrite the notes", "--apply", "echo new >notes.md", "--shell", "--", latch.Wait())
	h.Shell(`seq 20000 >a-large.txt; printf '\0' >b.bin; echo my own edit >notes.md; echo a draft >untracked.txt`)
	latch.Open()
	for _, text := range []string{
		"a-large.txt Only the start of its changes is shown.", "b.bin Not compared: it is not text.", "+my own edit", "untracked.txt The commit does not have it", "+a draft",
	} {
		b.shows("#diff-"+string(id), text)
	}
	b.shootBoth("diffs")
	h.Must("dismiss", string(id))
}

func decisionsByKeyboard(t *testing.T, h *rig.Home, b tab) {
	h.Write("value", "1")
	latch := h.Latch()
	var ids []task.ID
	for _, line := range []string{"true", "true", "echo error: half done; exit 1"} {
		ids = append(ids, h.Run("--probe", "cat value", "--apply", "true", "--shell", "--", latch.Wait()+"; "+line))
	}
	h.Write("value", "2")
	latch.Open()
	for _, id := range ids {
		h.Done(id)
	}
	b.shows(".card"+card(ids[2])+" .verdict", "value")
	require.NotContains(t, b.MustElement(card(ids[2])).MustText(), "is ready")
	b.shows("#dismiss-"+string(ids[0]), "Dismiss")
	b.shows("#dismiss-"+string(ids[1]), "Dismiss")
	press := func(form string) {
		b.awaitRefresh()
		b.MustElement(form + " button:not([aria-disabled])").MustFocus()
		b.Keyboard.MustType(input.Enter)
	}

	press("#dismiss-" + string(ids[0]))
	b.await("document.activeElement.textContent", "Undo")
	b.Keyboard.MustType(input.Enter)
	b.await("document.activeElement.id", "task-"+string(ids[0]))
	b.awaitRefresh()
	require.True(t, h.Done(ids[0]).AwaitsDecision())

	press("#accept-" + string(ids[0]))
	b.await("document.activeElement.id", "task-"+string(ids[1]))
	press("#dismiss-" + string(ids[1]))
	b.shows("#undo:not([hidden])", "Undo")
	t.Log("leaving the page does not lose the dismissal")
	b.MustReload()
	h.Await(ids[1], "dismissed", func(t task.Task) bool { return t.Apply.State == task.ApplyDismissed })
}

func acceptAfterAMove(t *testing.T, h *rig.Home, b tab) {
	h.Must("session", "set", "moved", "doc=1")
	latch := h.Latch()
	id := h.Run("--session", "moved", "--depends", "doc", "--apply", "true", "--shell", "--", latch.Wait())
	h.Must("session", "set", "moved", "doc=2")
	latch.Open()
	h.Done(id)
	require.NoError(t, os.Rename(h.Work, h.Work+"-moved"))
	b.click("#accept-" + string(id))
	b.shows("#toast.alarm", "the directory is gone")
	require.NoError(t, os.Rename(h.Work+"-moved", h.Work))
	h.Must("dismiss", string(id))
}

func onePressClearsWhatWasThere(t *testing.T, h *rig.Home, b tab) {
	var ids []task.ID
	for range 60 {
		ids = append(ids, h.Run("--", "true"))
	}
	for _, id := range ids {
		h.Done(id)
	}
	b.awaitRefresh()
	b.shows("#badge", "60")
	// Refreshes fail from here on, so the next result cannot reach the screen.
	b.value(`(window.realFetch = fetch, window.fetch = (address, options) => options.method ? realFetch(address, options) : Promise.reject())`)
	b.shows("#offline:not([hidden])", "not answering")
	late := h.Done(h.Run("--", "true")).ID
	b.click("#read-all")
	b.shows("#toast", "Marked as read")
	require.Equal(t, []task.ID{late}, inInbox(h))
}
