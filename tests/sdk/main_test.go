//go:build outside

package sdk

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var tools = filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(os.Getenv("HOME"), ".cache", "rouse-tools")), "sdk")

// newProject returns a directory with a copy of these files of the repository, and both SDKs and the frameworks installed.
func newProject(t *testing.T, files string) *rig.Home {
	t.Helper()
	require.FileExists(t, tools+"/installed", "run .ci/install-sdk")
	h := rig.New(t)
	h = h.With("PATH="+rig.Bin+":"+tools+"/env/bin:"+os.Getenv("PATH"), "ROUSE="+rig.Root(), "TOOLS="+tools, "PYTHONPATH="+rig.Root()+"/sdk/python/src", "PYTHONDONTWRITEBYTECODE=1")
	h.Shell(`cp -R "$ROUSE"/` + files + ` . && ln -s "$TOOLS/node_modules" ..
		[ -e package.json ] || echo '{"type": "module"}' >package.json
		mkdir -p node_modules/rouse-sdk && cp "$ROUSE/sdk/typescript/package.json" node_modules/rouse-sdk &&
		"$TOOLS/node_modules/.bin/esbuild" "$ROUSE"/sdk/typescript/src/*.ts --log-level=warning --outdir=node_modules/rouse-sdk/dist`)
	return h
}

// process is a shell line that runs until it is stopped, or its test ends.
type process struct {
	h         *rig.Home
	line, log string
	command   *exec.Cmd
}

func launch(h *rig.Home, line string, ready func() bool) *process {
	h.T.Helper()
	p := &process{h: h, line: line, log: h.Path(rand.Text() + ".log")}
	h.T.Cleanup(func() {
		if p.stop(syscall.SIGTERM); h.T.Failed() {
			h.T.Logf("%s:\n%.4000s", line, h.Read(p.log))
		}
	})
	p.start()
	rig.Eventually(h.T, line+" to be ready", ready)
	return p
}

func (p *process) start() {
	p.command = exec.Command("sh", "-c", "exec >>"+p.log+" 2>&1; exec "+p.line)
	p.command.Dir, p.command.Env = p.h.Work, p.h.Env
	require.NoError(p.h.T, p.command.Start())
}

func (p *process) stop(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal)
	_ = p.command.Wait()
}

func listens(address string) func() bool {
	return func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}
}

// product is an app beside `starter dev`.
type product struct {
	*rig.Home
	address, devAddress string
	app, dev            *process
}

// runProduct starts an app by a shell line, which finds its port in PORT.
func runProduct(h *rig.Home, line string) *product {
	h.T.Helper()
	p := &product{address: rig.FreeAddress(h.T), devAddress: rig.FreeAddress(h.T)}
	p.dev = launch(h, fmt.Sprintf("starter dev --listen %s --app http://%s/api/rouse >variables", p.devAddress, p.address), func() bool {
		return h.Exists("variables") && strings.Contains(h.Read("variables"), "ROUSE_SECRET")
	})
	_, port, _ := net.SplitHostPort(p.address)
	p.Home = h.With(append(strings.Fields(h.Read("variables")), "PORT="+port)...)
	p.app = launch(p.Home, line, listens(p.address))
	return p
}

// uvicorn runs an app that does not wait for the streams of open pages when it is stopped.
func uvicorn(app string) string { return "uvicorn --port $PORT --timeout-graceful-shutdown 1 " + app }

// request returns the status and the body. header has names and values in turn.
func request(t *testing.T, method, address, body string, header ...string) (int, string) {
	t.Helper()
	asked, err := http.NewRequest(method, address, strings.NewReader(body))
	require.NoError(t, err)
	asked.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(header, 2) {
		asked.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(asked)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(answer)
}

func TestEachSDKsOwnTests(t *testing.T) {
	t.Parallel()
	require.Contains(t, newProject(t, "sdk/typescript/test/*").Shell("node --test --test-reporter=tap score.test.ts"), "# pass 3")
	require.Contains(t, newProject(t, "sdk/python/tests/*").Shell("pytest -q -p no:cacheprovider"), "2 passed")
}
