//go:build outside

package ci

import (
	"testing"

	"github.com/rouse/rouse/task"
	gh "github.com/rouse/rouse/tests/githubmock"
	"github.com/rouse/rouse/tests/rig"
	"github.com/stretchr/testify/require"
)

// BenchmarkFiftyLongLogs times `starter ci` up to its notice, for 50 failed jobs with 100,000 lines each.
func BenchmarkFiftyLongLogs(b *testing.B) {
	u, timings := newUser(b, rig.New(b), "new"), rig.NewTimings(b)
	r, causes := manyFailures(100_000)
	b.Logf("each log has %d bytes", len(r.Jobs[0].Log()))
	u.github.Play(gh.Script{Scene: looks(runs(r))})
	u.Done(u.Run("--", "true"))
	for b.Loop() {
		u.push()
		var id task.ID
		timings.Time("dispatch", func() { id = u.ci() })
		timings.Time("to-notice", func() { u.Done(id) })
		for _, cause := range causes {
			require.Contains(b, u.Done(id).Tail, cause)
		}
	}
}
