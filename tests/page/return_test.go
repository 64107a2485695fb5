//go:build outside

package page

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
)

const safari = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15"

func TestComingBackTomorrow(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	b := openInbox(t, h)
	b.shows("#empty", "Nothing here yet")
	printed, bookmark := rig.JSON[api.UIReply](h, "ui").Inbox, b.value("location.href")
	require.Contains(t, bookmark, ".localhost:")

	h.Must("daemon", "stop")
	b.shows("#offline:not([hidden])", "not answering")
	id := h.Done(h.Run("--", "false")).ID
	b.shows(card(id), "failed")
	b.awaitRefresh()

	// Another program has the port for a while.
	h.Must("daemon", "stop")
	address, err := url.Parse(printed)
	require.NoError(t, err)
	var asked atomic.Int32
	other := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprint(w, `<html><div id="live"><main id="main">not Rouse</main></div>`)
	}))
	require.NoError(t, other.Listener.Close())
	other.Listener, err = net.Listen("tcp", address.Host)
	require.NoError(t, err)
	other.Start()
	rig.Eventually(t, "two refreshes", func() bool { return asked.Load() >= 2 })
	require.NotContains(t, b.value("document.body.innerText"), "not Rouse")
	b.MustNavigate(bookmark).MustWaitLoad()
	b.shows("body", "not Rouse")
	other.Close()
	h.Must("daemon", "start")
	b.await(`fetch("/rouse/").then((response) => response.status)`, "410")

	for _, kept := range []string{bookmark, printed} {
		b.MustNavigate(kept)
		b.shows(card(id), "failed")
		require.NotContains(t, b.value("location.href"), "token")
	}
	require.NotZero(t, b.MustCookies()[0].Expires, "it must outlast the browser too")

	t.Run("as Safari, it needs no host name", func(t *testing.T) {
		b := tab{b.Page, t}
		b.MustSetUserAgent(&proto.NetworkSetUserAgentOverride{UserAgent: safari})
		b.MustNavigate(printed)
		b.shows(card(id), "failed")
		require.Equal(t, "http://"+address.Host+"/rouse/", b.value("location.href"))
		b.awaitRefresh()
		h.Must("daemon", "stop")
		later := h.Done(h.Run("--", "true")).ID
		b.click("#read-" + string(later))
		b.shows(".rows "+card(later), "true")
	})

	t.Run("another user is refused, even with the token", func(t *testing.T) {
		require.Zero(t, os.Geteuid(), "only root can act as another user")
		request := fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/%s; printf 'GET %%s HTTP/1.0\r\nHost: %s\r\n\r\n' '%s' >&3; cat <&3`, address.Port(), address.Host, address.RequestURI())
		for user, want := range map[uint32]string{0: string(id), 65534: "serves only the user who runs the worker"} {
			get := h.Program("bash", "-c", request)
			get.Dir, get.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
			answer := h.Finish(get).Stdout
			require.Contains(t, answer, want)
			require.Equal(t, user == 0, strings.Contains(answer, string(id)))
		}
	})
}

// A snap's browser cannot read the home, so it must be given an address and no file.
func TestTheBrowserIsOpenedWithATicket(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	id := h.Done(h.Run("--", "false")).ID
	opener := h.Write("bin/xdg-open", "#!/bin/sh\necho \"$1\" > opening && mv opening opened\n")
	require.NoError(t, os.Chmod(opener, 0o700))
	// Only a terminal opens a browser, and script(1) makes one.
	ui := h.With("DISPLAY=:0", "PATH="+h.Work+"/bin:"+h.Env.Get("PATH")).Program("script", "-qec", "stty cols 80 rows 24; trap '' HUP; starter ui", os.DevNull)
	ui.Stdin = io.MultiReader()
	printed := strings.Fields(h.Finish(ui).Stdout)[0]
	rig.Eventually(t, "the opener", func() bool { return h.Exists("opened") })
	once := strings.TrimSpace(h.Read("opened"))
	token, _, _ := strings.Cut(printed[strings.Index(printed, "=")+1:], ".")
	require.NotContains(t, once, token)

	b := newTab(t, h)
	b.MustNavigate(once)
	b.shows(card(id), "failed")
	b.MustNavigate(once)
	b.shows("body", "not signed in")
}
