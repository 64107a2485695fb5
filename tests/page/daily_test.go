//go:build outside

package page

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// The steps share a worker and a browser. Each starts on an inbox with nothing unread.
func TestDailyUse(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	b := openInbox(t, h)
	b.prefer("light")
	b.shows("#empty", "Nothing here yet")
	inbox := b.value("location.href")
	for _, step := range []struct {
		name string
		run  func(*testing.T, *rig.Home, tab)
	}{
		{"the chart shows failures", chartShowsFailures},
		{"a recheck widens no accept", aRecheckWidensNoAccept},
		{"a held result is previewed", heldResultIsPreviewed},
		{"every failure is listed, and a failed apply stays", everyFailureIsListed},
		{"projects are told apart", projectsAreToldApart},
		{"only what was seen is marked", onlyWhatWasSeenIsMarked},
		{"the log is a page", logIsAPage},
		{"output holds still", outputHoldsStill},
		{"tasks move to the right section", tasksMoveToTheRightSection},
		{"an error is found in a long log", errorIsFoundInALongLog},
		{"a very long line loses nothing", longLineLosesNothing},
		{"a paused log says so", pausedLogSaysSo},
		{"a tail file is in the log", tailFileIsInTheLog},
		{"a tab that is not seen marks nothing", unseenTabMarksNothing},
		{"each file has a diff or a reason", eachFileHasADiffOrAReason},
		{"tasks are found by their words", tasksAreFoundByTheirWords},
		{"a running job says what it waits at", runningJobSaysWhatItWaitsAt},
		{"decisions by keyboard, and an undo", decisionsByKeyboard},
		{"an accept after the project has moved", acceptAfterAMove},
		{"tabs have titles, and Temporal leads back", titlesAndTheWayBack},
		{"one press clears what was there", onePressClearsWhatWasThere},
		{"a crowd hides nothing", crowdHidesNothing},
	} {
		t.Run(step.name, func(t *testing.T) {
			b := tab{b.Page, t}
			h.Must("inbox", "--clear")
			b.MustNavigate(inbox).MustWaitLoad()
			step.run(t, h.For(t), b)
			require.Equal(t, "[]", b.value("JSON.stringify(faults)"))
		})
	}
}

func chartShowsFailures(t *testing.T, h *rig.Home, b tab) {
	for _, command := range []string{"true", "false", "false"} {
		h.Done(h.Run("--", command))
	}
	b.shows("#outcomes li.failed", "failed267%")
	require.Equal(t, "true", b.value(`document.querySelector("#outcomes i.failed").offsetWidth > document.querySelector("#outcomes i.applied").offsetWidth`))
	b.shows("#verdicts li", "100%")
	h.Must("cancel", string(h.Run("--", "sleep", "60")))
	b.shows("#outcomes li.overtaken", "cancelled125%")
	b.shows("#outcomes li.applied", "did not fail125%")
	require.Equal(t, "true", b.value(`[...document.querySelectorAll(".legend b")].every((b) => b.offsetHeight < 30 && b.scrollWidth <= b.clientWidth)`))
}

func aRecheckWidensNoAccept(t *testing.T, h *rig.Home, b tab) {
	id := held(h)
	b.shows("#diff-"+string(id), "+2")
	// A page that is loaded elsewhere checks the verdict again, as the timer does every 30 s.
	recheck := func(edit string) {
		h.Write("a.txt", edit)
		rig.Eventually(t, "the recheck to reach the card", func() bool {
			b.value("fetch(location.href)")
			return strings.Contains(b.MustElement("#diff-"+string(id)).MustText(), "+"+edit)
		})
	}
	pressAcceptInVain := func() {
		b.MustElement("#accept-" + string(id) + " button:not([aria-disabled])").MustClick()
		b.awaitRefresh()
		require.False(t, h.Exists("applied"))
	}
	box := card(id) + " .again input"

	recheck("3")
	pressAcceptInVain()
	b.shows(card(id)+" .again", "changed again since the first notice. I have looked at this: a.txt changed")
	b.shootBoth("changed-again")
	b.MustElement(box).MustClick()
	recheck("4")
	pressAcceptInVain()

	b.MustElement(box).MustClick()
	b.awaitRefresh()
	b.click("#accept-" + string(id))
	b.shows(card(id)+" .chip", "applied")
}

func heldResultIsPreviewed(t *testing.T, h *rig.Home, b tab) {
	const secret = "made-up-token-12345"
	h.Repo(map[string]string{"api/auth.go": "package api\n\nconst tries = 3\n", "notes.txt": "gone\n"})
	latch := h.Latch()
	id := h.With("API_TOKEN="+secret).Run("--dir", "api", "--title", "Write the release notes", "--apply", `cp "$ROUSE_RESULT" NOTES.md`, "--shell", "--",
		`{ echo "$API_TOKEN"; seq -f '- change number %g, in a few words' 800; } > "$ROUSE_RESULT"; echo 800 changes; `+latch.Wait())
	h.Write("api/auth.go", "package api\n\nconst tries = 5 // <b>"+secret+"\n")
	h.Shell("rm notes.txt")
	latch.Open()
	b.shows("#result-"+string(id), "Result, 29 kB[masked]\n- change number 1,")
	b.shows("#plan-"+string(id), `cp "$ROUSE_RESULT" NOTES.md`+"In"+filepath.Join(h.Work, "api"))
	b.shows("#plan-"+string(id), "seq -f")
	b.shows("#diff-"+string(id)+" .added", "+const tries = 5 // <b>[masked]")
	b.shows("#diff-"+string(id), "-const tries = 3")
	b.shows("#diff-"+string(id), "-gone")
	require.NotContains(t, b.value("document.body.innerHTML"), secret)
	b.shootBoth("held")

	h.Write("api/auth.go", "package api\n\nconst tries = 7\n")
	b.click("#accept-" + string(id))
	b.shows("#diff-"+string(id)+" .added", "tries = 7")
	require.False(t, h.Exists("api/NOTES.md"), "the second edit was not on the screen")
	b.MustElement(card(id) + " .again input").MustClick()
	b.click("#accept-" + string(id))
	b.shows(card(id)+" .chip", "applied")
	require.Contains(t, h.Read("api/NOTES.md"), secret)
}

func heldWith(h *rig.Home, apply string) task.ID {
	h.Write("value", "1")
	latch := h.Latch()
	id := h.Run("--probe", "cat value", "--apply", apply, "--shell", "--", latch.Wait())
	h.Write("value", "2")
	latch.Open()
	return h.Done(id).ID
}

func everyFailureIsListed(t *testing.T, h *rig.Home, b tab) {
	unapplied := heldWith(h, "test -e mended && exit; echo copying 3 files; echo the disk is full >&2; exit 3")
	b.click("#accept-" + string(unapplied))
	b.shows("#toast.alarm", "the disk is full")
	h.Done(unapplied)
	b.shootBoth("unapplied")
	b.MustReload()
	b.shows("#waiting ~ .card.failed #fault-"+string(unapplied), "the disk is full")
	b.shows("#apply-output-"+string(unapplied), "copying 3 files")

	fine := h.Done(h.Run("--", "true")).ID
	failures := []task.ID{unapplied, h.Run("--timeout", "10ms", "--", "sleep", "60"), h.Run("--shell", "--", "kill -9 $$"), h.Run("--after", string(fine), "--", "no-such-program")}
	b.MustElementR("nav a", "Tasks").MustClick()
	b.MustElementR(".tabs a", "Failed").MustClick()
	b.shows(".tabs [aria-current]", "Failed")
	for i, label := range []string{"apply failed", "timed out", "killed", "not started"} {
		b.shows(card(h.Done(failures[i]).ID)+" .chip", label)
	}
	require.False(t, b.MustHas(card(fine)))

	h.Write("mended", "")
	b.MustElementR("nav a", "Inbox").MustClick()
	b.shows("#accept-"+string(unapplied), "Try the apply again")
	b.click("#accept-" + string(unapplied))
	b.shows(card(unapplied)+" .chip", "applied")
}

func projectsAreToldApart(t *testing.T, h *rig.Home, b tab) {
	ids := map[string]task.ID{}
	for _, project := range []string{"shop", "blog", "wiki"} {
		h.Write(project+"/test.sh", "echo ok")
		ids[project] = h.Done(h.Run("--dir", project, "--", "sh", "./test.sh")).ID
		b.shows(card(ids[project])+" .project", project)
	}
	h.Must("show", string(ids["blog"]))
	b.MustElementR("nav a", "Tasks").MustClick()
	for project, id := range ids {
		b.shows(".filters ~ .rows "+card(id)+" .project", project)
		b.shows(card(id)+" .as-of", "verdict as of")
		require.Equal(t, project != "blog", b.MustHas(card(id)+" .dot"), project)
	}
	b.shootBoth("projects")
	const listed = `[...document.querySelectorAll("[data-task]")].map((row) => row.id).join() + "."`
	b.MustElement("#q").MustFocus().MustType(input.KeyW, input.KeyI, input.KeyK, input.KeyI)
	b.awaitRefresh()
	b.Keyboard.MustType(input.Enter)
	b.await(`"^" + `+listed, "^task-"+string(ids["wiki"])+".")
	b.MustNavigateBack()
	b.MustElement(card(ids["shop"]) + " .project").MustClick()
	b.await(`"^" + `+listed, "^task-"+string(ids["shop"])+".")
	b.shows("#within", "shop")
}

func onlyWhatWasSeenIsMarked(t *testing.T, h *rig.Home, b tab) {
	seen := h.Done(h.Run("--", "true")).ID
	b.shows(".card"+card(seen), "true")
	// Refreshes fail from here on, so the next result cannot reach the screen.
	b.value(`(window.realFetch = fetch, window.fetch = (address, options) => options.method ? realFetch(address, options) : Promise.reject())`)
	b.shows("#offline:not([hidden])", "not answering")
	unseen := h.Done(h.Run("--", "false")).ID
	b.click("#read-all")
	b.shows("#toast", "Marked as read")
	require.Equal(t, []task.ID{unseen}, inInbox(h))

	b.value("window.fetch = realFetch")
	top := h.Done(h.Run("--", "false")).ID
	b.MustElement("#read-" + string(top) + " button:not([aria-disabled])").MustHover()
	press := func(count int) {
		require.NoError(t, b.Mouse.Down(proto.InputMouseButtonLeft, count))
		require.NoError(t, b.Mouse.Up(proto.InputMouseButtonLeft, count))
	}
	press(1)
	b.shows(".rows "+card(top), "false")
	b.MustElement("#read-" + string(unseen) + " button:not([aria-disabled])").MustHover()
	press(2)
	b.awaitRefresh()
	require.Equal(t, []task.ID{unseen}, inInbox(h))

	b.click("#unread-" + string(top))
	b.shows(".card"+card(top), "false")
	b.MustElement(card(top) + " .title").MustClick()
	b.click(".alone #unread-" + string(top))
	b.shows(".alone #read-"+string(top), "Mark as read")
	b.awaitRefresh()
	require.Equal(t, []task.ID{top, unseen}, inInbox(h), "its own page does not mark it again")
}

func tasksMoveToTheRightSection(t *testing.T, h *rig.Home, b tab) {
	old := h.Run("--shell", "--", h.Latch().Wait())
	for range 12 {
		h.Done(h.Run("--", "true"))
	}
	h.Must("inbox", "--clear")
	b.value("window.confirm = () => true")
	b.click("#cancel-" + string(old))
	b.shows(".rows li:first-child"+card(old), "cancelled")

	latch := h.Latch()
	accepted := heldWith(h, latch.Wait())
	b.click("#accept-" + string(accepted))
	b.shows("#running + .running"+card(accepted)+" .chip", "applying")
	latch.Open()
	b.shows(card(accepted)+" .chip", "applied")
	require.Equal(t, task.ApplyApplied, h.Done(accepted).Apply.State)
}

func crowdHidesNothing(t *testing.T, h *rig.Home, b tab) {
	wordy := h.Done(h.Run("--why", strings.Repeat("why ", 1000), "--", "true")).ID
	h.Must("session", "set", "crowd", "doc=1")
	latch := h.Latch()
	for i := range 45 {
		h.Run("--session", "crowd", "--depends", "doc", "--apply", "true", "--shell", "--", fmt.Sprint(latch.Wait(), "; echo ", i))
	}
	h.Must("session", "set", "crowd", "doc=2")
	latch.Open()
	b.shows("#more-waiting", "See all 45")
	b.shows("#unread ~ .card"+card(wordy), "why why")
	require.Equal(t, "true", b.value(fmt.Sprintf("document.querySelector(%q).offsetHeight < 300", card(wordy))))
}
