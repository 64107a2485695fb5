package supervisor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A pipe that has ended counts as readable for ever, which must not pass for output on its way.
func TestCatchingUpEndsWithTheOutput(t *testing.T) {
	dir := emptyDir(t)
	out, job, err := capture(dir, 0, nil)
	require.NoError(t, err)
	_, err = job.WriteString("the end")
	require.NoError(t, err)
	require.NoError(t, job.Close())
	caughtUp := make(chan struct{})
	go func() {
		out.catchUp()
		close(caughtUp)
	}()
	select {
	case <-caughtUp:
	case <-time.After(patience):
		t.Fatal("it is still waiting")
	}
}
