package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/parts"
)

func TestFunctionsShareTheHostsRateOfHeartbeats(t *testing.T) {
	const usual = 45 * time.Second
	for _, c := range []struct {
		running, rate int
		timeout, want time.Duration
	}{
		{1, 0, usual, 2 * time.Second},
		{100, 0, usual, 2 * time.Second},
		{500, 0, usual, 10 * time.Second},
		{1000, 0, usual, 15 * time.Second},
		{1000, 500, usual, 2 * time.Second},
		{1000, 10, 10 * time.Minute, 100 * time.Second},
		{1, 0, time.Second, 200 * time.Millisecond},
		{1000, 0, 3 * time.Second, time.Second},
	} {
		h := New(parts.Host{HeartbeatRate: c.rate})
		h.beating.Store(int64(c.running))
		require.Equal(t, c.want, h.beatPause(c.timeout), "%+v", c)
	}
}
