package page

import (
	"io"
	"net/http"
	"strconv"

	"github.com/rouse/rouse/internal/api"
)

// task marks a result as read, as `starter show` does. A refresh does so only for
// news that the tab has not shown yet, or it would undo "Mark as unread".
func (s site) task(r *http.Request) (card, error) {
	t, err := api.Record.Call(r.Context(), s.Worker, about(r))
	if err != nil {
		return card{}, err
	}
	if t.Unread && r.Header.Get(unseenHeader) == "" && r.Header.Get(refreshHeader) != strconv.Itoa(len(t.Notices)) {
		_, err = api.Mark.Call(r.Context(), s.Worker, api.MarkRequest{Read: []api.Seen{{ID: t.ID, News: len(t.Notices)}}})
		t.Unread = false
	}
	cards := []card{s.live(r.Context(), card{Task: t, Alone: true})}
	s.rechecks.freshen(r, cards)
	return cards[0], err
}

type logView struct {
	Card card
	api.DrawnLog
	// Latest is set for the end of the log, which follows the job.
	Latest bool
}

func (s site) log(r *http.Request) (logView, error) {
	t, err := api.Record.Call(r.Context(), s.Worker, about(r))
	if err != nil {
		return logView{}, err
	}
	end, _ := strconv.ParseInt(r.FormValue("end"), 10, 64)
	part, err := api.LogPart.Call(r.Context(), s.Worker, api.LogPartRequest{TaskRequest: about(r), End: end})
	return logView{Card: card{Task: t}, DrawnLog: part, Latest: end <= 0}, err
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
