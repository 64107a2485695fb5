package page

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

const (
	toastTitleBytes  = 80
	toastDetailBytes = 200
)

// answer is what came of a form.
type answer struct {
	said string
	// failed is set when the request was in order, and what it asked for did not happen.
	failed bool
}

// act answers the page's script with a sentence, and sends a plain form back to the inbox.
func act(do func(*http.Request) (answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := do(r)
		switch {
		case err != nil:
			fail(w, err)
		case r.Header.Get("Sec-Fetch-Mode") == "navigate":
			http.Redirect(w, r, Root, http.StatusSeeOther)
		case answer.failed:
			http.Error(w, answer.said, http.StatusConflict)
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprint(w, answer.said)
		}
	}
}

func (s site) accept(r *http.Request) (answer, error) {
	// The list is never left out, which would stand for a notice that may not be what this screen shows.
	request := api.AcceptRequest{TaskRequest: about(r), Changes: []envelope.ChangeID{}}
	if r.ParseForm() != nil || !r.PostForm.Has("changes") {
		return answer{}, task.Refuse(errors.New("the form does not say which changes were shown: reload the page"))
	}
	for id := range strings.FieldsSeq(strings.Join(r.PostForm["changes"], " ")) {
		request.Changes = append(request.Changes, envelope.ChangeID(id))
	}
	steered, err := api.Accept.Call(r.Context(), s.Worker, request)
	switch {
	case err != nil || steered.Unchanged:
	case steered.Standing() == task.Unapplied && steered.Apply.Accepted != nil:
		// The accept has marked it as read, but its error is news.
		_, err = api.Mark.Call(r.Context(), s.Worker, api.MarkRequest{Unread: []task.ID{steered.ID}})
		return answer{said: terminal.Line(steered.Apply.Line(), toastDetailBytes), failed: true}, err
	case steered.AwaitsDecision():
		return answer{said: "Not applied: more has changed since, or the target refused it. Check the new reasons.", failed: true}, nil
	}
	return outcomeOf(steered), err
}

func (s site) dismiss(r *http.Request) (answer, error) {
	steered, err := api.Dismiss.Call(r.Context(), s.Worker, about(r))
	return outcomeOf(steered), err
}

func (s site) cancel(r *http.Request) (answer, error) {
	steered, err := api.Cancel.Call(r.Context(), s.Worker, about(r))
	return outcomeOf(steered), err
}

// read marks the tasks that the form names, as they were when it was drawn.
func (s site) read(r *http.Request) (answer, error) {
	var request api.MarkRequest
	for seen := range strings.FieldsSeq(r.PostFormValue("seen")) {
		id, count, _ := strings.Cut(seen, ":")
		// A count that is no number is 0, which marks nothing.
		news, _ := strconv.Atoi(count)
		request.Read = append(request.Read, api.Seen{ID: task.ID(id), News: news})
	}
	if len(request.Read) == 0 {
		return answer{}, task.Refuse(errors.New("the form does not say which results were shown: reload the page"))
	}
	older, err := s.unreadOlderThan(r.Context(), r.PostFormValue("older"))
	if err != nil {
		return answer{}, err
	}
	request.Read = append(request.Read, older...)
	_, err = api.Mark.Call(r.Context(), s.Worker, request)
	return answer{said: "Marked as read."}, err
}

// unreadOlderThan lists the unread results that have not changed since before a record, and so were there when the
// page was drawn. It lists none if that record has been replaced, since its successor would cover newer results too.
func (s site) unreadOlderThan(ctx context.Context, record string) (seen []api.Seen, _ error) {
	id, _, named := strings.Cut(record, ":")
	if !named {
		return nil, nil
	}
	tasks, err := api.Records.Call(ctx, s.Worker, task.Filter{Unread: true, ByChange: true, Before: task.ID(id)})
	if now, _ := api.Record.Call(ctx, s.Worker, api.TaskRequest{ID: id}); err != nil || recordName(now) != record {
		return nil, err
	}
	for _, t := range tasks {
		seen = append(seen, api.Seen{ID: t.ID, News: len(t.Notices)})
	}
	return seen, nil
}

func (s site) unread(r *http.Request) (answer, error) {
	_, err := api.Mark.Call(r.Context(), s.Worker, api.MarkRequest{Unread: []task.ID{task.ID(r.PathValue("id"))}})
	return answer{said: "Marked as unread."}, err
}

func outcomeOf(steered api.Steered) answer {
	sentence := fmt.Sprintf("%s: %s", terminal.Line(steered.Title, toastTitleBytes), card{Task: steered.Task}.Label())
	if steered.Unchanged {
		sentence = "There was nothing to do. " + sentence
	}
	return answer{said: sentence}
}
