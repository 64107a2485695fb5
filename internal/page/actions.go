package page

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

// act answers the page's script with a sentence, and sends a plain form back to the inbox.
func act(do func(*http.Request) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		said, err := do(r)
		switch {
		case err != nil:
			fail(w, err)
		case r.Header.Get("Sec-Fetch-Mode") == "navigate":
			http.Redirect(w, r, Root, http.StatusSeeOther)
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprint(w, said)
		}
	}
}

func (s site) accept(r *http.Request) (string, error) {
	request := api.AcceptRequest{TaskRequest: about(r)}
	// With none, the worker would override reasons that were never on this screen.
	if json.Unmarshal([]byte(r.PostFormValue("reasons")), &request.Reasons) != nil || len(request.Reasons) == 0 {
		return "", task.Refuse(errors.New("the form does not say which reasons were shown: reload the page"))
	}
	steered, err := api.Accept.Call(r.Context(), s.worker, request)
	if !steered.Unchanged && steered.AwaitsDecision() {
		return "Not applied: more has changed since. Check the new reasons.", err
	}
	return outcomeOf(steered), err
}

func (s site) dismiss(r *http.Request) (string, error) {
	steered, err := api.Dismiss.Call(r.Context(), s.worker, about(r))
	return outcomeOf(steered), err
}

func (s site) cancel(r *http.Request) (string, error) {
	steered, err := api.Cancel.Call(r.Context(), s.worker, about(r))
	return outcomeOf(steered), err
}

// read does not dismiss, which would give up a result that has begun to wait since the page was drawn.
func (s site) read(r *http.Request) (string, error) {
	_, err := api.Get.Call(r.Context(), s.worker, api.GetRequest{TaskRequest: about(r)})
	return "Marked as read.", err
}

func (s site) readAll(r *http.Request) (string, error) {
	_, err := api.ReadAll.Call(r.Context(), s.worker, api.None{})
	return "All marked as read.", err
}

const toastTitleBytes = 80

func outcomeOf(steered api.Steered) string {
	sentence := fmt.Sprintf("%s: %s", tail.Line(steered.Title, toastTitleBytes), card{Task: steered.Task}.Label())
	if steered.Unchanged {
		return "There was nothing to do. " + sentence
	}
	return sentence
}
