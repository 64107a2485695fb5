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

	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// service is the part of a Screen that differs from one service to the next.
type service interface {
	Show(ctx context.Context, m Message) error
	Fits(m Message) bool
}

// ownSenders are the services for which shoutrrr only reads the URL: its senders
// take no deadline, cut or refuse long text, and drop the status and Retry-After.
var ownSenders = map[string]func(*url.URL) (service, error){
	"ntfy": newNtfy, "slack": newSlack, "discord": newDiscord, "telegram": newTelegram, "smtp": newEmail,
}

// URL returns the service that a shoutrrr URL names. It makes no connection.
// If the URL is bad, Check and Show say why. No error holds a part of it but the host.
func URL(address string) Screen {
	s := urlScreen{secrets: secretsOf(address)}
	parsed, err := url.Parse(address)
	if !strings.Contains(address, "://") {
		parsed, err = &url.URL{}, nil
	}
	if err != nil {
		s.invalid = errors.New("the url cannot be parsed: percent-encode any special characters in its password or token")
		return s
	}
	open, own := ownSenders[parsed.Scheme]
	scheme, _, _ := strings.Cut(parsed.Scheme, "+")
	if !own && !slices.Contains(schemes(), scheme) {
		s.invalid = fmt.Errorf("the url must start with a service's name, as in ntfy://ntfy.sh/my-topic: use one of %s", strings.Join(schemes(), ", "))
		return s
	}
	if !own {
		// Several of these keep their token where the host would be.
		open, s.secrets = newShoutrrr, append(s.secrets, parsed.Hostname())
	}
	if err := survive(func() (err error) { s.service, err = open(parsed); return err }); err != nil {
		s.invalid = fmt.Errorf("the %s url is not valid (%w): docs/agents/notices.md gives its form", scheme, scrub(err, s.secrets))
	}
	return s
}

// schemes leaves out shoutrrr's logger, which would swallow every notice.
func schemes() []string {
	all := slices.DeleteFunc(new(router.ServiceRouter).ListServices(), func(name string) bool { return name == "logger" })
	slices.Sort(all)
	return all
}

// survive keeps a panic in shoutrrr, over an odd URL or reply, from ending the worker.
func survive(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("shoutrrr failed: %v", cause)
		}
	}()
	return call()
}

type urlScreen struct {
	service service
	secrets []string
	invalid error
}

func (s urlScreen) Check() error { return s.invalid }

func (s urlScreen) Fits(m Message) bool { return s.invalid != nil || s.service.Fits(m) }

func (s urlScreen) Show(ctx context.Context, m Message) error {
	if s.invalid != nil {
		return task.Permanent(s.invalid)
	}
	return scrub(s.service.Show(ctx, m), s.secrets)
}

// postJSON returns the reply, and its failure unless it is a 2xx.
func postJSON[T any](ctx context.Context, address, authorization string, payload T) (request.Reply, error) {
	header := http.Header{"Content-Type": {"application/json; charset=utf-8"}}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	reply, err := request.PostJSON(ctx, request.Request{URL: address, Header: header}, payload)
	if err != nil {
		return reply, err
	}
	return reply, reply.Failure()
}
