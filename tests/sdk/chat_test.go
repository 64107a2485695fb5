//go:build outside

package sdk

import (
	"regexp"
	"syscall"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/chromium"
)

// chatter is a user of a chat example.
type chatter struct {
	tab
	model *model
}

// ask returns once the job is under way.
func (c chatter) ask(text string) {
	c.t.Helper()
	c.MustElement("#ask").MustInput(text).MustType(input.Enter)
	c.model.awaitJob(c.t, text)
	c.await(`document.querySelector("#messages").textContent`, regexp.QuoteMeta(text)+".*On it")
}

func (c chatter) textIs(text string) {
	c.t.Helper()
	c.await(`document.querySelector("#text").defaultValue`, "^"+regexp.QuoteMeta(text)+"$")
}

func (c chatter) edit(text string) {
	c.t.Helper()
	c.MustElement("#text").MustSelectAllText()
	c.MustInsertText(text).Keyboard.MustType(input.Tab)
	c.textIs(text)
}

func TestTheChatExamples(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{"chat-typescript": "node server.ts", "chat-python": uvicorn("main:app")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newModel(t)
			p := runProduct(newProject(t, "examples/"+name+"/*").With(m.variables()...), line)
			browser := chromium.Start(t, p.Home)
			ada, bob := chatter{open(t, browser, "http://"+p.address+"/?user=ada"), m}, chatter{open(t, browser, "http://"+p.address+"/?user=bob"), m}
			ada.textIs("dear madam")
			bob.textIs("dear madam")

			// A scroll changes nothing that counts, so the result just appears, and the model hears of it.
			ada.ask("shorter")
			ada.Mouse.MustScroll(0, 200)
			m.finish("shorter")
			ada.textIs("Now shorter")
			ada.await(`document.querySelector("#messages").textContent`, "Woken: .*It has been applied")
			ada.badgeIs("")

			// Nor does an edit that is undone, or a restart of Rouse.
			ada.ask("warmer")
			ada.edit("a slip")
			ada.edit("Now shorter")
			p.dev.stop(syscall.SIGTERM)
			p.dev.start()
			m.finish("warmer")
			ada.textIs("Now warmer")

			// A switch holds the result, also if the app is killed under its job.
			const hostile = `<img src=x onerror="document.title='run'">`
			ada.ask(hostile)
			ada.MustElement("#doc").MustSelect("notes")
			ada.textIs("buy milk")
			p.app.stop(syscall.SIGKILL)
			p.app.start()
			m.finish(hostile)
			ada.inboxSays(`Your earlier ask is ready.*open document changed from "letter" to "notes".*Now <img`)
			ada.badgeIs("1")
			require.Equal(t, "Chat", ada.value("document.title"))

			// To ask again overtakes, and one user's results are not another's.
			bob.ask("formal")
			bob.ask("casual")
			bob.inboxSays("Overtaken.*you asked again")
			m.finish("casual")
			bob.textIs("Now casual")
			bob.badgeIs("")
			require.NotContains(t, bob.value(inboxRoot+".textContent + document.body.textContent"), "shorter")

			ada.fits(name + "-held")
			bob.fits(name + "-overtaken")
			ada.press("Accept")
			ada.badgeIs("")
			ada.MustElement("#doc").MustSelect("letter")
			ada.textIs("Now " + hostile)
		})
	}
}
