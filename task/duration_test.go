package task

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADurationMayHaveDays(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1d": 24 * time.Hour, "1.5d": 36 * time.Hour, "2d3h30m": 51*time.Hour + 30*time.Minute, "0d": 0, "0d5s": 5 * time.Second, "90s": 90 * time.Second,
	} {
		var got Duration
		require.NoError(t, got.UnmarshalText([]byte(text)), text)
		require.Equal(t, want, got.Std(), text)
	}
	for _, text := range []string{"d", "-1d", "1d-1h", "1h2d", "1d1d", "1d5", "1day", "1..d", "200000d", "106751d100h"} {
		require.ErrorContains(t, new(Duration).UnmarshalText([]byte(text)), "is not a duration", text)
	}
}
