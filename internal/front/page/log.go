package page

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/logview"
	"github.com/rouse/rouse/task"
)

const hitsShown = 100

type logView struct {
	Card card
	api.DrawnLog
	// Follows is set for the end of the log, and FromStart for a part that is read from its top.
	Follows, FromStart bool
	Query              string
	Hits               []api.LogHit
	// MoreHits is where the search goes on, if it has more.
	MoreHits string
	// Here is the index of the row that was asked for, or -1.
	Here int
	// from is the offset at which the search began.
	from, at int64
}

func offsetIn(r *http.Request, name string) *int64 {
	offset, err := strconv.ParseInt(r.FormValue(name), 10, 64)
	if err != nil {
		return nil
	}
	return &offset
}

// findFirst sends a new search on to its first hit, so that a refresh has a place to draw and need not search again.
func (s site) findFirst(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("q") != "" && !query.Has("at") && r.Header.Get(refreshHeader) == "" {
			from, _ := strconv.ParseInt(query.Get("from"), 10, 64)
			if hits, _ := api.SearchLog.Call(r.Context(), s.Worker, api.SearchLogRequest{TaskRequest: about(r), Query: query.Get("q"), From: from, Limit: 1}); len(hits) > 0 {
				query.Set("at", strconv.FormatInt(hits[0].At, 10))
				http.Redirect(w, r, TaskPath(task.ID(r.PathValue("id")))+"/log?"+query.Encode(), http.StatusSeeOther)
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}

func (s site) log(r *http.Request) (page logView, err error) {
	if page.Card.Task, err = api.Record.Call(r.Context(), s.Worker, about(r)); err != nil {
		return page, err
	}
	request := api.LogPartRequest{TaskRequest: about(r), Start: offsetIn(r, "start"), End: offsetIn(r, "end"), Around: offsetIn(r, "at")}
	if page.DrawnLog, err = api.LogPart.Call(r.Context(), s.Worker, request); err != nil {
		return page, err
	}
	page.FromStart = request.Start != nil || request.Around != nil
	page.Follows, page.Query, page.Here = !page.FromStart && request.End == nil, strings.TrimSpace(r.FormValue("q")), -1
	if request.Around == nil {
		return page, nil
	}
	page.at, page.Here = *request.Around, page.rowAt(*request.Around)
	if page.Query == "" || r.Header.Get(refreshHeader) != "" {
		return page, nil
	}
	page.from, _ = strconv.ParseInt(r.FormValue("from"), 10, 64)
	page.Hits, err = api.SearchLog.Call(r.Context(), s.Worker, api.SearchLogRequest{TaskRequest: about(r), Query: page.Query, From: page.from, Limit: hitsShown + 1})
	if len(page.Hits) > hitsShown {
		page.MoreHits = "?" + url.Values{"q": {page.Query}, "from": {strconv.FormatInt(page.Hits[hitsShown].At, 10)}}.Encode()
		page.Hits = page.Hits[:hitsShown]
	}
	return page, err
}

// rowAt picks the last row with the words that starts no later than an offset. Rows that masking has changed may share one.
func (v logView) rowAt(offset int64) int {
	for i, row := range slices.Backward(v.Rows) {
		if row.At <= offset && v.IsHit(row) {
			return i
		}
	}
	return -1
}

// IsHit reports whether a row holds the words that were searched for.
func (v logView) IsHit(row api.LogRow) bool {
	return v.Query != "" && logview.WordsOf(v.Query).AreIn(row.Text())
}

// IsShown reports whether a hit is the one that the page is at.
func (v logView) IsShown(hit api.LogHit) bool { return hit.At == v.at }

// Address is the page of one hit.
func (v logView) Address(hit api.LogHit) string {
	return "?" + url.Values{"q": {v.Query}, "from": {strconv.FormatInt(v.from, 10)}, "at": {strconv.FormatInt(hit.At, 10)}}.Encode()
}

// CauseAddress leads to the cause's line in the log. A cause may be put together from a test's name, a
// message and a root cause, each with a line of its own, so the search is for its longest piece.
func (c card) CauseAddress() string {
	pieces := regexp.MustCompile(`: | \(caused by |\)$|…|\[masked[^]]*]`).Split(c.Outcome.Cause, -1)
	longest := slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })
	return TaskPath(c.ID) + "/log?" + url.Values{"q": {strings.TrimSpace(longest)}}.Encode()
}

// download sends the whole log, byte for byte but masked.
func (s site) download(w http.ResponseWriter, r *http.Request) {
	log, err := api.Logs.Open(r.Context(), s.Worker, api.LogsRequest{TaskRequest: about(r)})
	if err != nil {
		fail(w, err)
		return
	}
	defer log.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if _, err := io.Copy(w, log); err != nil {
		// A log that just ended would pass for a whole one.
		panic(http.ErrAbortHandler)
	}
}
