package app_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/app"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/testapp"
)

func TestACallIsSignedAndItsErrorsNameNoAddress(t *testing.T) {
	web := testapp.New(t)
	about := app.About("state", task.Task{Spec: task.Spec{ID: "a", Owner: "ada", Meta: json.RawMessage(`"<b>"`), Call: &task.Call{Job: "tidy"}}})
	reply, err := web.Client().Post(t.Context(), "call-1", about)
	require.NoError(t, err)
	require.True(t, reply.OK())
	require.Equal(t, about, web.Await("state", "a", 1).Subject)

	web.On("state", func(http.ResponseWriter, *http.Request, testapp.Call) { panic(http.ErrAbortHandler) })
	_, err = web.Client().PostOnce(t.Context(), "call-2", about)
	require.ErrorIs(t, err, request.ErrUnanswered)
	web.Stop()
	_, err = web.Client().PostOnce(t.Context(), "call-3", about)
	require.EqualError(t, err, "cannot reach the app: connect: connection refused")
}
