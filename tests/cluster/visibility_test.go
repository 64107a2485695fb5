//go:build outside

package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/store/postgres/postgrestest"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

func TestAnyTitleIsListedWithVisibilityOnPostgres(t *testing.T) {
	t.Parallel()
	ctx, connection := inproc.Context(t), inproc.Dial(t, postgresServer(t, postgrestest.Start(t)).options())
	tasks := rouse.NewClient(connection, rouse.ClientOptions{TaskQueue: "unserved", Host: &rouse.Host{SearchAttributes: true}})
	titles := []string{"npm run test:unit", "Re: invoice", "echo 'a b'", "'unclosed", `ends in \`, "a:0", ":", "''"}
	for i, title := range titles {
		// The server takes some seconds to start using its search attributes.
		rig.Eventually(t, "the start to be taken", func() bool {
			_, err := tasks.Dispatch(ctx, task.Spec{ID: task.ID(fmt.Sprint("t", i)), Title: title, Argv: []string{"true"}})
			return err == nil
		})
	}
	count := func(query string) int {
		counted, err := connection.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		require.NoError(t, err)
		return int(counted.GetCount())
	}
	rig.Eventually(t, "every workflow to be listed", func() bool { return count("WorkflowType = 'rouse.Task'") == len(titles) })
	require.Equal(t, 1, count("RouseTitle = 'invoice'"))
}
