//go:build outside

package sdk

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/chromium"
	"github.com/rouse/rouse/tests/rig"
)

// The quick starts run as docs/product/guide.md has them, but on ports that are free.
func TestTheQuickStarts(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"TypeScript", "Python"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t).With(rig.RegistrySettings()...)
			h = h.With("PATH="+rig.Bin+":"+tools+"/env/bin:"+os.Getenv("PATH"), "ROUSE="+h.Path("clone"))
			require.NoError(t, os.CopyFS(h.Path("clone", "sdk"), os.DirFS(rig.Root()+"/sdk")))
			_, port, _ := net.SplitHostPort(rig.FreeAddress(t))
			page := strings.NewReplacer(":3000", ":"+port, "port: 3000", "port: "+port, "--port 3000", "--port "+port,
				"starter dev >", fmt.Sprintf("starter dev --listen %s --app http://localhost:%s/api/rouse >", rig.FreeAddress(t), port),
			).Replace(h.Read(rig.Root() + "/docs/product/guide.md"))
			blocksOf := func(heading string) (blocks []string) {
				_, section, _ := strings.Cut(page, "## "+heading)
				for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllStringSubmatch(section, 3) {
					blocks = append(blocks, match[1])
				}
				return blocks
			}
			blocks := blocksOf("Quick start in " + language)
			require.LessOrEqual(t, strings.Count(blocks[1], "\n"), 30)
			h.Shell("set -e\n" + blocks[0])
			h.Write(map[string]string{"TypeScript": "app.mts", "Python": "app.py"}[language], blocks[1])
			dev, app, _ := strings.Cut(blocks[2], "\n")
			launch(h, dev, func() bool { return h.Exists(".env") && strings.Contains(h.Read(".env"), "ROUSE_SECRET") })
			launch(h, app, listens("localhost:"+port))

			b := open(t, chromium.Start(t, h), "http://localhost:"+port)
			text := func() string {
				_, text := request(t, http.MethodGet, "http://localhost:"+port+"/text", "")
				return text
			}
			b.inboxSays("Nothing for now")
			applied, held, _ := strings.Cut(blocksOf("Try it")[0], "\n")
			h.Shell(applied)
			b.inboxSays("Done")
			require.Equal(t, "HELLO", text())
			h.Shell(held)
			b.badgeIs("1")
			require.Equal(t, "HELLO again", text())
			h.Shell(applied)
			b.inboxSays("Working on it")
			b.fits("quick-start-" + language)
			b.press("Cancel")
			b.press("Accept")
			b.badgeIs("")
			require.Equal(t, "HELLO", text())
			b.await(inboxRoot+".activeElement?.tagName", "H2")
		})
	}
}
