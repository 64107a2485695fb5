package page

import (
	"net/http"
	"strconv"

	"github.com/rouse/rouse/internal/api"
)

// task marks a result as read, as `starter show` does, but only at a refresh: a load does not say whether anybody
// sees the tab. A refresh does so only for news that the tab has not shown yet, or it would undo "Mark as unread".
func (s site) task(r *http.Request) (card, error) {
	t, err := api.Record.Call(r.Context(), s.Worker, about(r))
	if err != nil {
		return card{}, err
	}
	if shown := r.Header.Get(refreshHeader); t.Unread && r.Header.Get(unseenHeader) == "" && shown != "" && shown != strconv.Itoa(len(t.Notices)) {
		_, err = api.Mark.Call(r.Context(), s.Worker, api.MarkRequest{Read: []api.Seen{{ID: t.ID, News: len(t.Notices)}}})
		t.Unread = false
	}
	cards := []card{s.live(r.Context(), card{Task: t, Alone: true})}
	s.rechecks.freshen(r, cards)
	return cards[0], err
}
