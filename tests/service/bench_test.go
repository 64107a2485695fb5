package service

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// BenchmarkCalls times a product's calls for an owner with a short inbox, and for one with a long inbox.
// Every result depends on a session key, so each that is read is judged again.
func BenchmarkCalls(b *testing.B) {
	s := serve(b, fmt.Sprintf("api: {tokens: [%s]}\nfleet: {allow: [seq]}", token))
	for _, unread := range []int{10, 1000} {
		owner := fmt.Sprint("owner", unread)
		set := func(doc int) {
			call[struct{}](s, "session", fmt.Sprintf(`{"session": %q, "set": {"doc": "%d"}}`, owner, doc))
		}
		run := func() task.ID {
			const spec = `{"spec": {"owner": %[1]q, "session": %[1]q, "argv": ["seq", "1000"], "contract": {"depends": ["doc"]}}}`
			return call[api.Dispatched](s, "run", fmt.Sprintf(spec, owner)).ID
		}
		get := func(id task.ID, more string) task.Task {
			return call[task.Task](s, "get", fmt.Sprintf(`{"id": %q, "owner": %q, %s}`, id, owner, more))
		}
		set(0)
		for range unread {
			get(run(), `"wait": true, "peek": true`)
		}
		inbox := fmt.Sprintf(`{"owner": %q, "inbox": true}`, owner)
		b.Run(fmt.Sprint("unread=", unread), func(b *testing.B) {
			timings := rig.NewTimings(b)
			for doc := 1; b.Loop(); doc++ {
				var id task.ID
				timings.Time("run-to-result", func() {
					timings.Time("run", func() { id = run() })
					require.True(b, strings.HasSuffix(get(id, `"wait": true, "peek": true`).Tail, "1000"))
				})
				s.Done(id)
				timings.Time("session", func() { set(doc) })
				timings.Time("get", func() { require.Equal(b, envelope.Advisory, get(id, `"peek": false`).Verdict.Class) })
				timings.Time("list", func() { require.Len(b, call[[]task.Task](s, "list", inbox), min(unread, 100)) })
				timings.Time("count", func() { require.Equal(b, unread, call[api.Counted](s, "count", inbox).Count) })
			}
		})
	}
}
