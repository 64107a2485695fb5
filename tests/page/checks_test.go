//go:build outside

package page

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestThePageOfChecks(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	b := openInbox(t, h)
	b.prefer("light")
	b.MustElementR("nav a", "Checks").MustClick()
	b.shows("#empty", "No checks yet")

	h.Work = h.Path("user", "shop")
	require.NoError(t, os.Mkdir(h.Work, 0o700))
	h.Repo(map[string]string{"api/auth.go": "one", "web/app.ts": "one"})
	check := func(title, script string, flags ...string) task.ID {
		return h.Done(h.Run(append(flags, "--kind", "check", "--title", title, "--shell", "--", script)...)).ID
	}
	check("go test ./...", "true")
	h.Shell("git worktree add -q -b '<i>redesign' ../shop-redesign && git checkout -q -b fix/login && echo two >api/auth.go")
	check("npm run build", "true", "--dir", "../shop-redesign/web")
	check("./smoke --against https://staging.example.com/a/long/address/that/does/not/fit/a/phone", "echo up", "--no-workspace")
	lint := check("eslint . <i>", "echo clean", "--watch", "web/")
	test := check("go test ./...", `printf -- '--- FAIL: TestRefresh (0.02s)\n    auth_test.go:88: <i>token</i> expired early\nFAIL\n'; exit 1`)

	b.shows(card(test), "failedgo test ./...current")
	b.shows(card(test)+" .cause", "<i>token</i>")
	b.shows(card(lint)+".fits", "passedeslint . <i>current")
	require.Equal(t, "fix/login,main,<i>redesign", b.value(`[...document.querySelectorAll(".checkout b")].map((b) => b.textContent)`))
	require.Equal(t, "current,current,unverified,stale,current", b.value(`[...document.querySelectorAll(".freshness")].map((b) => b.textContent)`))
	require.Equal(t, "null", b.value(`document.querySelector("main i")`))
	b.shootBoth("checks")

	h.Write("web/app.ts", "two")
	b.shows(card(lint)+":not(.fits) .freshness", "stale")
	b.shows(card(lint)+" .reason", "app.ts")
	b.prefer("dark")
	b.shoot("checks-dark")
	require.Equal(t, 5, rig.JSON[api.StatusReply](h, "daemon", "status").Inbox, "the page marks nothing as read")
	require.Equal(t, "[]", b.value("JSON.stringify(faults)"))
}
