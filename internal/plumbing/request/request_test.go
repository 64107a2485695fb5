package request

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestStatusSaysWhetherToTryAgain(t *testing.T) {
	for status, final := range map[int]bool{302: true, 400: true, 410: true, 408: false, 429: false, 500: false, 503: false} {
		err := Reply{Status: status}.Failure()
		require.Error(t, err)
		require.Equal(t, final, task.IsPermanent(err), status)
	}
	require.NoError(t, Reply{Status: http.StatusNoContent}.Failure())
}

func TestRetryAfterIsReadAndBounded(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "1e30": time.Hour, "Fri, 01 Jan 2900 00:00:00 GMT": time.Hour,
		"": 0, "-1": 0, "NaN": 0, "soon": 0, "Sat, 01 Jan 2000 00:00:00 GMT": 0,
	} {
		var got time.Duration
		if retry, ok := errors.AsType[*task.RetryError](Reply{Status: 429, Header: http.Header{"Retry-After": {value}}}.Failure()); ok {
			got = retry.After
		}
		require.Equal(t, want, got, value)
	}
}

func TestNoRedirectIsFollowedAndNoErrorHoldsThePath(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/made-up-secret" {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/made-up-secret", http.StatusTemporaryRedirect)
	}))
	reply, err := Do(t.Context(), Request{Method: http.MethodPost, URL: server.URL})
	require.NoError(t, err)
	require.Equal(t, http.StatusTemporaryRedirect, reply.Status)

	call := Request{Method: http.MethodPost, URL: server.URL + "/made-up-secret"}
	_, dropped := Do(t.Context(), call)
	require.ErrorIs(t, dropped, ErrUnanswered)
	server.Close()
	_, refused := Do(t.Context(), call)
	require.NotErrorIs(t, refused, ErrUnanswered)
	require.NotContains(t, dropped.Error()+refused.Error(), "made-up-secret")

	call.Alias = "the service"
	_, refused = Do(t.Context(), call)
	require.EqualError(t, refused, "cannot reach the service: connect: connection refused")
}
