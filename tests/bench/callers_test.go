//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
)

// timedCall makes one call through one of Rouse's interfaces, and returns how long it took.
type timedCall = func() time.Duration

func starter(h *rig.Home, args ...string) timedCall {
	return func() time.Duration {
		return timed(h.T.(*testing.T), command(h, filepath.Join(rig.Bin, "starter"), args...))
	}
}

func hook(h *rig.Home, event string) timedCall {
	return func() time.Duration {
		cmd := command(h, filepath.Join(rig.Bin, "starter"), "hook")
		cmd.Stdin = strings.NewReader(event)
		return timed(h.T.(*testing.T), cmd)
	}
}

// page fetches a path below the inbox page.
func page(h *rig.Home, path string) timedCall {
	address, err := url.Parse(rig.JSON[api.UIReply](h, "ui").Inbox)
	require.NoError(h.T, err)
	address.Path += path
	return func() time.Duration {
		began := time.Now()
		reply, err := http.Get(address.String())
		require.NoError(h.T, err)
		defer reply.Body.Close()
		_, err = io.Copy(io.Discard, reply.Body)
		require.NoError(h.T, err)
		require.Equal(h.T, http.StatusOK, reply.StatusCode)
		return time.Since(began)
	}
}

// mcpServer starts `starter mcp`, and returns what prepares a call of one of its tools.
func mcpServer(t *testing.T, h *rig.Home) func(tool, arguments string) timedCall {
	t.Helper()
	server := command(h, filepath.Join(rig.Bin, "starter"), "mcp")
	requests, err := server.StdinPipe()
	require.NoError(t, err)
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = requests.Close(), server.Wait() })
	replies, calls := bufio.NewReader(stdout), 0
	call := func(method, params string) time.Duration {
		calls++
		began := time.Now()
		fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", calls, method, params)
		reply, err := replies.ReadString('\n')
		took := time.Since(began)
		require.NoError(t, err)
		require.NotRegexp(t, `"isError":true|"error":`, reply)
		return took
	}
	call("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	_, err = io.WriteString(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	require.NoError(t, err)
	return func(tool, arguments string) timedCall {
		return func() time.Duration {
			return call("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
		}
	}
}
