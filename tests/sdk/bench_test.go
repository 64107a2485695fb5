//go:build outside && bench

package sdk

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// TestTimesThroughEachSDK prints medians, and judges none. Each call goes to the app, which makes it through the SDK.
func TestTimesThroughEachSDK(t *testing.T) {
	for language, line := range map[string]string{"TypeScript": "node conformance.ts", "Python": uvicorn("conformance:app")} {
		t.Run(language, func(t *testing.T) {
			u := user{runProduct(newProject(t, "tests/sdk/testdata/*"), line), t, "bench"}
			for _, size := range []int{100, 1 << 20} {
				var start, applied, inbox []time.Duration
				for range 21 {
					began := time.Now()
					status, body := u.post("/start", `{"owner": "bench", "input": {"ask": "x", "hold": "", "key": "k", "size": %d}}`, size)
					require.Equal(t, http.StatusOK, status, body)
					_, rest, _ := strings.Cut(body, `"id":"`)
					id, _, _ := strings.Cut(rest, `"`)
					start = append(start, time.Since(began))
					u.await(task.ID(id), api.ItemApplied)
					applied, began = append(applied, time.Since(began)), time.Now()
					u.inbox()
					inbox = append(inbox, time.Since(began))
				}
				median := func(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }
				t.Logf("a result of %d bytes: start %s, start to applied %s, inbox %s", size, median(start), median(applied), median(inbox))
			}
		})
	}
}
