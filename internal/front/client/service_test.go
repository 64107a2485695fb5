package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

func TestALongListComesWholeThroughAFailingReplica(t *testing.T) {
	var stored []task.Task
	for i := range 2*api.MaxPage + 7 {
		stored = append(stored, task.Task{Spec: task.Spec{ID: task.ID(fmt.Sprint("t", i))}})
	}
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		filter, err := api.List.Decode(w, r)
		if err != nil || filter.Limit > api.MaxPage || calls.Add(1) == 2 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		rest := stored[slices.IndexFunc(stored, func(t task.Task) bool { return t.ID == filter.Before })+1:]
		_ = json.NewEncoder(w).Encode(rest[:min(len(rest), filter.Limit)])
	}))
	defer server.Close()
	for limit, want := range map[int]int{0: len(stored), 3: 3, api.MaxPage + 1: api.MaxPage + 1} {
		listed, err := api.List.Call(t.Context(), &Service{url: server.URL}, task.Filter{Limit: limit})
		require.NoError(t, err)
		require.Equal(t, stored[:want], listed)
	}
}
