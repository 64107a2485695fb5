package plugin

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/tests/cluster/inproc"
)

// newHost prepares a host as most programs have it: with a store, and a client that has the host.
func newHost(t *testing.T, host rouse.Host) *inproc.Host {
	t.Helper()
	h, _ := withStore(t, inproc.Options, host)
	return h
}

// withStore is newHost for a test that needs the store, or a connection of its own.
func withStore(t *testing.T, options client.Options, host rouse.Host) (*inproc.Host, rouse.Store) {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	host.Store, host.Temporal = store, inproc.Dial(t, options)
	h := inproc.New(t, options, host)
	h.Client = rouse.NewClient(h.Temporal, rouse.ClientOptions{TaskQueue: h.Queue, Host: &host})
	return h, store
}

// storeless prepares a host that has only Temporal to remember by.
func storeless(t *testing.T, host rouse.Host) *inproc.Host {
	t.Helper()
	return inproc.New(t, inproc.Options, host)
}

type hostMaker func(*testing.T, rouse.Host) *inproc.Host

// withAndWithoutAStore tests a promise that the two kinds of host keep by different means.
func withAndWithoutAStore(t *testing.T, test func(*testing.T, hostMaker)) {
	t.Helper()
	for name, prepare := range map[string]hostMaker{"with a store": newHost, "with no store": storeless} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, prepare)
		})
	}
}
