package gate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestHeldResultsOutliveTheLedger(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(ledger string, earlier []byte) error{
		"deleted":                  func(ledger string, _ []byte) error { return os.Remove(ledger) },
		"emptied":                  func(ledger string, _ []byte) error { return os.Truncate(ledger, 0) },
		"replaced by an older one": func(ledger string, earlier []byte) error { return os.WriteFile(ledger, earlier, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			ledger := filepath.Join(h.State, "ledger.db")
			first := h.Done(h.Run("--", "echo", "earlier")).ID
			h.Must("daemon", "stop")
			earlier := h.Read(ledger)
			// With no workspace and no facet, a result is always held.
			held := h.Done(h.Run("--apply", `cp "$ROUSE_RESULT" applied`, "--shell", `echo kept > "$ROUSE_RESULT"`))
			require.True(t, held.AwaitsDecision())
			h.Must("daemon", "stop")
			require.NoError(t, lose(ledger, []byte(earlier)))

			require.Equal(t, "earlier", rig.JSON[task.Task](h, "show", string(first)).Tail)
			h.Await(held.ID, "restored", task.Task.AwaitsDecision)
			h.Must("accept", string(held.ID))
			require.Equal(t, "kept\n", h.Read("applied"))
			require.Len(t, h.Notices(first), 1)
		})
	}
}
