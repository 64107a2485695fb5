package api

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"limt": 1}`: "limt", `{"since": "soon"}`: "not a duration", `[]`: "one JSON object", strings.Repeat(" ", MaxRequestBytes+1): "too large",
	} {
		_, err := List.Decode(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, List.Path, strings.NewReader(body)))
		require.ErrorContains(t, err, want)
		require.Equal(t, Refused, ErrorOf(err).Code)
	}
}

func TestEachKindOfErrorHasItsStatus(t *testing.T) {
	for status, err := range map[int]error{
		400: task.Refuse(errors.New("x")), 404: task.ErrNotFound, 409: &Error{Code: OtherBuild}, 500: errors.New("x"), 503: &Error{Code: Stopping},
	} {
		require.Equal(t, status, ErrorOf(fmt.Errorf("wrapped: %w", err)).Code.HTTPStatus())
	}
}
