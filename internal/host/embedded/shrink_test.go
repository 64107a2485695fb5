package embedded

import (
	"database/sql"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

func queryInt(t *testing.T, path, query string) (n int) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+uriPath(path)+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.QueryRow(query).Scan(&n))
	return n
}

func TestFilesShrinkWhenWorkflowsAreDeleted(t *testing.T) {
	const workflows = 16
	// The databases have the first release's layout, which the boot must change.
	files := store{t.TempDir()}
	require.NoError(t, files.checkVersions())
	for _, db := range databases {
		require.NoError(t, files.create(t.Context(), db))
	}
	c := dial(t, boot(t, Options{Dir: files.dir, Logger: slog.New(slog.DiscardHandler)}))
	pages := func() int { return queryInt(t, files.path(executions), "PRAGMA page_count") }
	listed := func(want int) func() bool {
		return func() bool {
			list, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "TaskQueue = 'unserved'"})
			return err == nil && len(list.GetExecutions()) == want
		}
	}
	empty := pages()

	var runs []*commonpb.WorkflowExecution
	for range workflows {
		run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "unserved"}, "any", make([]byte, 64<<10))
		require.NoError(t, err)
		runs = append(runs, &commonpb.WorkflowExecution{WorkflowId: run.GetID(), RunId: run.GetRunID()})
	}
	require.Eventually(t, listed(workflows), 2*time.Minute, 50*time.Millisecond, "a filter whose index is gone")
	grown := pages() - empty
	require.Greater(t, grown, workflows*16)

	for _, run := range runs {
		_, err := c.WorkflowService().DeleteWorkflowExecution(t.Context(), &workflowservice.DeleteWorkflowExecutionRequest{Namespace: namespace, WorkflowExecution: run})
		require.NoError(t, err)
	}
	require.Eventually(t, listed(0), 2*time.Minute, 50*time.Millisecond)
	require.Eventually(t, func() bool { return pages()-empty < grown/10 }, time.Minute, 50*time.Millisecond, "the file kept its size")
	require.Equal(t, len(keptIndexes), queryInt(t, files.path(visibility), "SELECT count(*) FROM pragma_index_list('executions_visibility') WHERE origin = 'c'"))
}
