package rig

import (
	"bufio"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Events opens a stream of an owner's events, and returns the times of those after the first.
func Events(tb testing.TB, address, token string) chan time.Time {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, address, nil)
	require.NoError(tb, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // The goroutine closes it.
	require.NoError(tb, err)
	require.Equal(tb, "text/event-stream", response.Header.Get("Content-Type"))
	events := make(chan time.Time, 1000)
	go func() {
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if lines.Text() == "event: changed" {
				events <- time.Now()
			}
		}
	}()
	<-events
	return events
}
