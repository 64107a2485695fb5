package lifetime

import (
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/tests/rig"
)

func TestTemporalsDefaultProfileIsUsedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	cluster, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer cluster.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := cluster.Accept(); err == nil; conn, err = cluster.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	h := rig.New(t)
	for _, settings := range []string{".config", "Library/Application Support"} {
		h.Write(h.Path("user", settings, "temporalio/temporal.toml"), fmt.Sprintf("[profile.default]\naddress = %q\n", cluster.Addr()))
	}

	h.Must("run", "--id", "one", "--wait", "--", "echo", "private")
	require.Equal(t, "embedded", rig.JSON[api.StatusReply](h, "daemon", "status").Temporal)
	require.Zero(t, calls.Load())

	h.Done("one")
	h.Must("daemon", "stop")
	require.Contains(t, h.With("TEMPORAL_PROFILE=default").Starter("list").Stderr, "cannot reach Temporal at "+cluster.Addr().String())
	require.NotZero(t, calls.Load())
}
