package accept

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

const token = "made-up-token-of-over-32-characters-7f3a"

// world is one worker with all its doors open.
type world struct {
	*rig.Home
	service, page, pageToken string
	mcp                      *sdk.ClientSession
}

func newWorld(t *testing.T) *world {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	w := &world{Home: rig.New(t).With("ROUSE_LISTEN=" + listener.Addr().String()), service: "http://" + listener.Addr().String()}
	w.Configure("api: {tokens: [" + token + "]}")
	w.page, w.pageToken, _ = strings.Cut(strings.Fields(w.Must("ui").Stdout)[0], "?")
	w.mcp, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: w.Command("mcp")}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.mcp.Close() })
	return w
}

// readers are all the ways to read a held result. One that offers no way to accept gives an empty view.
var readers = map[string]func(*round) view{
	"show":         func(r *round) view { return r.printed(r.Must("show", string(r.id)).Stdout) },
	"wait":         func(r *round) view { return r.printed(r.Must("wait", string(r.id)).Stdout) },
	"inbox":        func(r *round) view { return r.printed(r.Must("inbox").Stdout) },
	"redeliver":    func(r *round) view { defer r.Done(r.id); return r.printed(r.Must("redeliver", string(r.id)).Stdout) },
	"list":         func(r *round) view { r.Must("list"); return view{} }, //nolint:unparam // The table sets the signature.
	"inbox --json": func(r *round) view { return r.listed(r.Must("inbox", "--json").Stdout, r.overSocket) },
	"MCP show":     func(r *round) view { return r.printed(r.tool("show", map[string]any{"id": r.id})) },
	"MCP wait":     func(r *round) view { return r.printed(r.tool("wait", map[string]any{"id": r.id})) },
	"MCP inbox":    func(r *round) view { return r.printed(r.tool("inbox", map[string]any{})) },
	"socket get": func(r *round) view {
		return r.listed("["+r.overSocket("get", map[string]any{"id": r.id})+"]", r.overSocket)
	},
	"network get": func(r *round) view {
		return r.listed("["+r.overNetwork("get", map[string]any{"id": r.id})+"]", r.overNetwork)
	},
	"network list": func(r *round) view {
		return r.listed(r.overNetwork("list", map[string]any{"inbox": true}), r.overNetwork)
	},
	// A tab that was opened at the notice is checked again, and the person presses Accept without a second look.
	"page recheck":      func(r *round) view { return r.card(false) },
	"page, with a tick": func(r *round) view { return r.card(true) },
}

// alwaysFresh names readers whose verdict is as of the reading. The page may show one that is still being checked.
var alwaysFresh = []string{"show", "wait", "inbox", "inbox --json", "MCP show", "socket get", "network list"}

// noticeViews are the ways to accept for a person who has had only the notice.
func (r *round) noticeViews() []view {
	command := r.printed(r.Notice(r.id, task.NoticeResult).Text)
	return []view{
		{"the notice's command", r.noticed, command.accept},
		{"the notice, over the socket", r.noticed, func() { r.overSocket("accept", map[string]any{"id": r.id}) }},
		{"the notice, over the network", r.noticed, func() { r.overNetwork("accept", map[string]any{"id": r.id}) }},
	}
}

// printed is the view of a text, whose reader copies the accept command from it.
func (r *round) printed(text string) view {
	command := regexp.MustCompile(`starter (accept ` + string(r.id) + `[^,]*),`).FindStringSubmatch(text)
	require.NotNil(r.T, command, text)
	return view{shown: maps.Clone(r.files), accept: func() { r.Starter(strings.Fields(command[1])...) }}
}

// listed is the view of a program, which passes on the IDs of the changes that it got.
func (r *round) listed(reply string, call func(string, map[string]any) string) view {
	var tasks []task.Task
	require.NoError(r.T, json.Unmarshal([]byte(reply), &tasks), reply)
	changes := []envelope.ChangeID{}
	for _, t := range tasks {
		if t.ID == r.id {
			changes = t.Verdict.Acceptance().Changes
		}
	}
	return view{shown: maps.Clone(r.files), accept: func() { call("accept", map[string]any{"id": r.id, "changes": changes}) }}
}

var changesField = regexp.MustCompile(`<input type="(\w+)"[^>]* name="changes" value="([^"]*)"`)

// card is the view of the task's page. Only a person who ticks its box has seen more than the notice: the versions in its diff.
func (r *round) card(tick bool) view {
	address := r.page + "tasks/" + string(r.id)
	html, form := r.fetch(http.MethodGet, address+"?"+r.pageToken, "", nil), url.Values{}
	shown := r.noticed
	for _, field := range changesField.FindAllStringSubmatch(html, -1) {
		if field[1] == "hidden" || tick {
			form.Add("changes", field[2])
		}
	}
	if tick {
		shown = versionsIn(html)
	}
	require.NotEmpty(r.T, form, html)
	return view{shown: shown, accept: func() {
		r.fetch(http.MethodPost, address+"/accept?"+r.pageToken, form.Encode(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	}}
}

func (r *round) tool(name string, arguments map[string]any) string {
	result, err := r.mcp.CallTool(r.T.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	require.NoError(r.T, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func (r *round) overSocket(call string, request map[string]any) string {
	reply, err := r.Client().Do(r.T.Context(), "/v1/"+call, []byte(r.encode(request)))
	require.NoError(r.T, err)
	return r.readAll(reply)
}

func (r *round) overNetwork(call string, request map[string]any) string {
	return r.fetch(http.MethodPost, fmt.Sprint(r.service, "/v1/", call), r.encode(request), http.Header{"Authorization": {"Bearer " + token}})
}

func (r *round) encode(request map[string]any) string {
	body, err := json.Marshal(request)
	require.NoError(r.T, err)
	return string(body)
}

func (r *round) fetch(method, address, body string, header http.Header) string {
	request, err := http.NewRequestWithContext(r.T.Context(), method, address, strings.NewReader(body))
	require.NoError(r.T, err)
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // readAll closes it.
	require.NoError(r.T, err)
	text := r.readAll(response.Body)
	// The page answers 409 to an accept that applied nothing.
	require.Contains(r.T, []int{http.StatusOK, http.StatusConflict}, response.StatusCode, text)
	return text
}

func (r *round) readAll(body io.ReadCloser) string {
	defer body.Close()
	text, err := io.ReadAll(body)
	require.NoError(r.T, err)
	return string(text)
}
