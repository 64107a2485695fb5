//go:build outside

package page

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

var shots = flag.String("shots", "", "save screenshots in this directory")

// A day's work, which also gives the picture in the docs.
func TestStandingsLookDifferent(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.WriteConfig("notify: [{name: phone, command: 'cat >/dev/null'}]\nkinds: {tests: {watch: [src/]}}")
	b := openInbox(t, h)
	b.prefer("light")
	b.shootBoth("empty")

	h.Work = h.Path("user", "shop")
	require.NoError(t, os.Mkdir(h.Work, 0o700))
	h.Repo(map[string]string{"src/auth.go": "const tokenLife = 15 * time.Minute\n"})
	run := func(title, script string, flags ...string) task.ID {
		return h.Run(append(flags, "--title", title, "--shell", "--", script)...)
	}
	h.Done(run("Build the docs", "echo built 42 pages"))
	h.Must("inbox", "--clear")
	latch := h.Latch()
	overtaken := run("Summarise the design notes", latch.Wait()+"; echo 3 paragraphs written", "--key", "summary")
	applied := h.Done(run("Summarise the design notes again", "echo 4 paragraphs written", "--key", "summary", "--apply", "true")).ID
	failed := h.Done(run("go test ./...", `printf -- '--- FAIL: TestRefresh (0.02s)\n    auth_test.go:88: token expired early\nFAIL\n'; exit 1`, "--kind", "tests")).ID
	latch.Open()
	h.Done(overtaken)
	latch = h.Latch()
	h.Write("migrate.sh", latch.Wait()+"; echo 12 files rewritten, 214 tests pass")
	waiting := run("Migrate the session store", "sh migrate.sh", "--apply", "git merge new-session-store")
	h.Write("src/auth.go", "const tokenLife = time.Hour\n")
	latch.Open()
	h.Done(waiting)
	latch = h.Latch()
	running := run("Train the ranking model", `printf 'epoch %s/10  loss %s\n' 6 0.412 7 0.371; `+latch.Wait(), "--kind", "experiment")
	b.shows(card(running), "epoch 7")

	looks := map[string]task.ID{}
	for id, label := range map[task.ID]string{applied: "applied", waiting: "waiting for you", overtaken: "overtaken", failed: "failed", running: "running"} {
		b.shows(card(id)+" .chip", label)
		looks[b.value(fmt.Sprintf("getComputedStyle(document.querySelector(%q)).backgroundColor", card(id)+" .chip"))] = id
	}
	require.Len(t, looks, 5)

	b.resize(1000, 1400)
	b.shoot("busy")
	b.prefer("dark")
	b.shoot("dark")
	b.prefer("light")
	b.resize(375, 1500)
	require.Equal(t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"))
	b.shoot("phone")

	b.resize(1000, 1190)
	h.Must("inbox", "--clear")
	b.shows(".rows "+card(failed), "failed")
	b.await(`document.querySelector("[aria-disabled]")`, "null")
	b.shoot("inbox")
	b.MustElement(card(waiting) + " .title").MustClick()
	b.shows("dl.panel", "Command")
	b.shootBoth("task")
	b.MustElementR("nav a", "Tasks").MustClick()
	b.shows(".rows", "Build the docs")
	b.shootBoth("list")
	latch.Open()
	h.Done(running)
}

// shootBoth also checks that the screen fits a phone.
func (b tab) shootBoth(name string) {
	b.resize(375, 900)
	require.Equal(b.t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"))
	b.shoot(name + "-phone")
	b.resize(1100, 900)
	b.shoot(name)
}

func (b tab) shoot(name string) {
	if *shots != "" {
		b.MustWaitLoad().MustScreenshot(filepath.Join(*shots, name+".png"))
	}
}
