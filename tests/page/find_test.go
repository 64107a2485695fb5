//go:build outside

package page

import (
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func tasksAreFoundByTheirWords(t *testing.T, h *rig.Home, b tab) {
	h.Shell("mkdir -p client/app server/app")
	h.Write("fail", "echo error: the zebra escaped; exit 1")
	client := h.Done(h.Run("--dir", "client/app", "--why", "is the giraffe fed?", "--", "sh", "../../fail")).ID
	server := h.Done(h.Run("--dir", "server/app", "--", "sh", "../../fail")).ID
	passed := h.Done(h.Run("--dir", "server/app", "--", "true")).ID
	b.shows(card(client)+" .project", "client/app")
	b.shows(card(server)+" .project", "server/app")
	b.follow(`nav a[href="/rouse/tasks"]`)
	lists := func(want string) {
		b.await(`"^" + [...document.querySelectorAll("[data-task]")].map((row) => row.id.slice(5)) + "$"`, "^"+want+"$")
	}
	for query, want := range map[string]task.ID{"zebra": server + "," + client, "Giraffe": client, "escaped server": server} {
		b.MustElement("#q").MustSelectAllText().MustInput(query).MustType(input.Enter)
		b.await("decodeURIComponent(location.search.replace('+', ' '))", query)
		lists(string(want))
	}
	b.MustNavigate(b.value(`location.origin + "/rouse/tasks?show=failed"`))
	b.shootBoth("same-names")
	b.follow(card(server) + " .project")
	lists(string(server))
	require.False(t, b.MustHas(card(passed)))
}

func runningJobSaysWhatItWaitsAt(_ *testing.T, h *rig.Home, b tab) {
	latch := h.Latch()
	server := h.Run("--title", "npm run dev", "--wake-on", "listening on", "--shell", "--", "echo compiling; echo listening on port 3000; echo press h for help; "+latch.Wait())
	asking := h.Run("--title", "./deploy", "--stall", "1s", "--shell", "--", "printf 'Continue? [y/N] '; "+latch.Wait())
	b.shows(card(server)+" .matched", "listening on port 3000")
	b.shows(card(asking)+" .chip", "needs input")
	b.shootBoth("waits")
	b.follow(`nav a[href="/rouse/tasks"]`)
	b.shows(card(server)+" .chip", "matched")
	b.shows(card(server)+" .cause", "listening on port 3000")
	b.shows(card(asking)+" .chip", "needs input")
	latch.Open()
	h.Done(server)
	h.Done(asking)
}

func titlesAndTheWayBack(_ *testing.T, h *rig.Home, b tab) {
	id := h.Done(h.Run("--title", "nightly build", "--", "true")).ID
	b.await("document.title", "(1) Inbox · Rouse")
	b.follow(card(id) + " .title")
	b.await("document.title", "nightly build · Rouse")
	b.follow(".links a:last-child")
	b.await("document.body.innerText", "rouse-"+string(id))
	b.shoot("temporal")
	b.follow("#rouse")
	b.await("document.title", "Inbox · Rouse")
}
