package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/rouse/rouse/task"
)

const (
	// libraryBytes is under the limits of all these services but Pushover.
	libraryBytes  = 2000
	pushoverBytes = 1024
)

var (
	// titled services show a title apart from the text.
	titled = []string{"bark", "gotify", "join", "pushbullet", "pushover"}
	// marked services read Markdown.
	marked = []string{"googlechat", "hangouts", "mattermost", "rocketchat", "teams", "zulip"}
	// finalStatuses are looked for in an error's text, which is all that shoutrrr gives.
	finalStatuses = []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}
)

// library is a service that shoutrrr itself sends to.
type library struct{ address *url.URL }

func newShoutrrr(address *url.URL) (service, error) {
	l := library{address: address}
	if address.Scheme == matrix.Scheme {
		// Opening it would log in.
		return l, new(matrix.Config).SetURL(address)
	}
	_, err := l.open()
	return l, err
}

func (l library) open() (types.Service, error) {
	var services router.ServiceRouter
	opened, err := services.NewService(l.address.Scheme)
	if err != nil {
		// It may be of the form generic+https.
		return services.Locate(l.address.String())
	}
	// Locate would drop the cause of a failure. Some services change the URL that they are given.
	return opened, opened.Initialize(new(*l.address), nil)
}

func (l library) render(m Message) (text string, params types.Params) {
	switch {
	case slices.Contains(titled, l.address.Scheme):
		return defuse(m.Body), types.Params{"title": defuse(m.labelled(l.address.Query().Get("title")).Title)}
	case slices.Contains(marked, l.address.Scheme):
		return markdown(m), types.Params{}
	default:
		return defuse(m.Text()), types.Params{}
	}
}

func (l library) Fits(m Message) bool {
	text, _ := l.render(m)
	return len(text) <= pushoverBytes || (l.address.Scheme != "pushover" && len(text) <= libraryBytes)
}

// Show leaves a send behind at the deadline, since shoutrrr has no way to stop one.
func (l library) Show(ctx context.Context, m Message) error {
	done := make(chan error, 1)
	go func() {
		done <- survive(func() error {
			opened, err := l.open()
			if err != nil {
				return err
			}
			text, params := l.render(m)
			return opened.Send(text, &params)
		})
	}()
	select {
	case <-ctx.Done():
		return errors.New("no answer came in time")
	case err := <-done:
		if err != nil && slices.ContainsFunc(finalStatuses, func(status int) bool {
			return strings.Contains(err.Error(), fmt.Sprint(status, " ", http.StatusText(status)))
		}) {
			return task.Permanent(err)
		}
		return err
	}
}
