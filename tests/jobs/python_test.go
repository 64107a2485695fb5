//go:build outside

package jobs

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

func TestPythonsUnflushedLinesSurviveATimeOut(t *testing.T) {
	t.Parallel()
	got := rig.New(t).Outcome("--timeout", "10s", "--", "/usr/bin/python3", "-c", "import time; print('epoch 1'); time.sleep(600)").Task
	require.Equal(t, task.TimedOut, got.Outcome.Kind, got.Outcome.Detail)
	require.Equal(t, "epoch 1", got.Tail)
}
