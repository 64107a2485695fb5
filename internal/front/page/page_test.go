package page

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/store/sqlite"
	"github.com/rouse/rouse/task"
)

// archive answers, from a real ledger, the calls that draw a page.
type archive struct {
	t *testing.T
	*sqlite.Store
}

func newArchive(t *testing.T) archive {
	t.Helper()
	l, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "ledger"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return archive{t, l}
}

func (a archive) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	var request struct {
		task.Filter
		ID task.ID
	}
	require.NoError(a.t, json.Unmarshal(body, &request))
	switch path {
	case api.Records.Path:
		return encode(a.List(ctx, request.Filter))
	case api.Get.Path, api.Record.Path:
		return encode(a.Get(ctx, request.ID))
	default:
		return encode(api.None{}, nil)
	}
}

func encode[T any](value T, err error) (io.ReadCloser, error) {
	body, _ := json.Marshal(value)
	return io.NopCloser(bytes.NewReader(body)), err
}

func (a archive) addUnread(id string, change func(*task.Task)) {
	t := task.Task{
		Spec: task.Spec{ID: task.ID(id)}, State: task.Done, Revision: 1, Notices: []task.Issued{{}},
		Outcome: &task.Outcome{Kind: task.Succeeded}, Verdict: &envelope.Verdict{Class: envelope.Applicable},
	}
	if change != nil {
		change(&t)
	}
	_, err := a.Put(a.t.Context(), t, 0)
	require.NoError(a.t, err)
}

func (a archive) get(path string) string {
	w := httptest.NewRecorder()
	New(Options{Worker: a, WorkflowPath: func(id string) string { return "/workflows/" + id }}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	require.Equal(a.t, http.StatusOK, w.Code, w.Body.String())
	return w.Body.String()
}

func TestNoTaskIsLostBehindNewerOnes(t *testing.T) {
	a := newArchive(t)
	a.addUnread("waits", func(t *task.Task) { t.Apply = &task.Apply{State: task.ApplyPending, HeldFor: []string{"x"}} })
	a.addUnread("runs", func(t *task.Task) { t.State, t.Outcome, t.Verdict = task.Running, nil, nil })
	for i := range 2 * listSize {
		a.addUnread(fmt.Sprint("t", i), nil)
	}
	inbox := a.get(Root)
	for _, id := range []string{"accept-waits", "cancel-runs", "more-unread"} {
		require.Equal(t, 1, strings.Count(inbox, `id="`+id+`"`), id)
	}

	listed := 0
	for query := []string{"", Root + "tasks?show=inbox"}; query != nil; {
		page := a.get(html.UnescapeString(query[1]))
		listed += strings.Count(page, "data-task")
		query = regexp.MustCompile(`id="older".*?href="(.*?)"`).FindStringSubmatch(page)
	}
	require.Equal(t, 2*listSize+2, listed)
}

func TestEveryPartOfATaskIsShownAsText(t *testing.T) {
	a, parts := newArchive(t), 0
	part := func() string {
		parts++
		return fmt.Sprintf(`"><script>part%d;`, parts)
	}
	a.addUnread("x", func(t *task.Task) {
		t.Title, t.Why, t.Dir, t.Tail, t.Result, t.Interrupted, t.Outcome.Detail = part(), part(), part(), part(), part(), part(), part()
		t.Outcome.Cause = part()
		t.Argv, t.Session, t.Contract.Kind, t.Delivery.Apply = []string{part()}, task.SessionID(part()), part(), part()
		t.Verdict = &envelope.Verdict{Class: envelope.Advisory, Reasons: []string{part()}}
		t.Apply = &task.Apply{State: task.ApplyFailed, Detail: part()}
		t.Wake = &task.Wake{State: task.WakeFailed, Detail: part()}
		t.Report = &task.Report{State: task.ReportDone, Text: part()}
		t.Notices[0].Sends = []task.Send{{Channel: part(), State: task.SendFailed, Error: part()}}
	})
	page := a.get(TaskPath("x"))
	for i := range parts {
		require.Contains(t, page, fmt.Sprintf("&lt;script&gt;part%d;", i+1))
	}
	for _, first := range []string{Root, Root + "tasks"} {
		require.Regexp(t, `(class="cause"|in the log")>[^<]*part8;`, a.get(first))
	}
	require.NotContains(t, page+a.get(Root)+a.get(Root+"tasks")+a.get(TaskPath("x")+"/log")+a.get(query{Text: part(), Dir: part()}.Address()), "<script>")
}
