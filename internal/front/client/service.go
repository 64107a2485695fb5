package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

// The pause between two attempts at a call grows by this much each time.
const servicePause = 300 * time.Millisecond

// ErrNotOnService refuses what only a worker on this machine can do.
var ErrNotOnService = task.Refuse(errors.New("the service at ROUSE_URL does not do this: unset ROUSE_URL to use this machine's worker"))

// Service is a worker's API on the network.
type Service struct{ url, token string }

// FindService returns the service that env names, or nil if it names none.
func FindService(env program.Env) (*Service, error) {
	s := &Service{url: strings.TrimRight(strings.TrimSpace(env.Get("ROUSE_URL")), "/"), token: strings.TrimSpace(env.Get("ROUSE_TOKEN"))}
	switch {
	case s.url == "":
		return nil, nil
	case !request.IsAddress(s.url):
		return nil, task.Refuse(errors.New("ROUSE_URL is not an http:// or https:// address"))
	case s.token == "":
		return nil, task.Refuse(errors.New("ROUSE_URL needs ROUSE_TOKEN: set it to one of the service's api.tokens"))
	}
	return s, nil
}

// Do implements api.Doer.
func (s *Service) Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	call := s.call
	if !slices.Contains(api.OnNetwork, path) {
		return nil, ErrNotOnService
	} else if path == api.List.Path {
		call = s.listByPages
	}
	reply, err := call(ctx, path, body)
	return io.NopCloser(bytes.NewReader(reply)), err
}

// call repeats a call that a replica's death or a restart of the database cut short. Every endpoint can be repeated.
func (s *Service) call(ctx context.Context, path string, body []byte) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		began := time.Now()
		reply, err := s.once(ctx, path, body)
		failure, answered := errors.AsType[*api.Error](err)
		if err == nil || (answered && failure.Code.HTTPStatus() < http.StatusInternalServerError) {
			return reply, err
		}
		if path == api.Get.Path && time.Since(began) > callAttempts*time.Second && !isDialFailure(err) {
			// A long wait may see any number of restarts, and of a proxy's time-outs.
			attempt = 1
		}
		if attempt == callAttempts {
			return nil, fmt.Errorf("%w: %w. Check ROUSE_URL", ErrUnavailable, err)
		}
		if !wait.Sleep(ctx, time.Duration(attempt)*servicePause) {
			return nil, ctx.Err()
		}
	}
}

func isDialFailure(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// serviceClient follows no redirect, which would take the token and the spec elsewhere.
var serviceClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (s *Service) once(ctx context.Context, path string, body []byte) ([]byte, error) {
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	call.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.token}, api.PrefixHeader: {"1"}}
	response, err := serviceClient.Do(call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return reply, err
	}
	var failure api.Error
	switch _ = json.Unmarshal(reply, &failure); {
	case failure.Code == api.Unauthorized:
		return nil, &api.Error{Code: api.Refused, Message: "the service refuses ROUSE_TOKEN: set it to one of its api.tokens"}
	case failure.Code != "":
		return nil, &failure
	case response.StatusCode < http.StatusInternalServerError:
		return nil, &api.Error{Code: api.Refused, Message: "ROUSE_URL answered " + response.Status + ": check that it is a worker's ROUSE_LISTEN, and that the worker has api.tokens"}
	}
	return nil, errors.New("ROUSE_URL answered " + response.Status)
}

// listByPages gives a list as long as the socket would, since a script must not take a part for the whole.
func (s *Service) listByPages(ctx context.Context, path string, body []byte) ([]byte, error) {
	var filter task.Filter
	if err := json.Unmarshal(body, &filter); err != nil {
		return nil, err
	}
	all := []task.Task{}
	for wanted := cmp.Or(filter.Limit, math.MaxInt); len(all) != wanted; {
		filter.Limit = min(wanted-len(all), api.MaxPage)
		var page []task.Task
		body, _ = json.Marshal(filter)
		reply, err := s.call(ctx, path, body)
		if err == nil {
			err = json.Unmarshal(reply, &page)
		}
		if err != nil {
			return nil, err
		}
		// A short page is not the last: the inbox leaves out what it finds overtaken.
		if len(page) == 0 {
			break
		}
		all, filter.Before = append(all, page...), page[len(page)-1].ID
	}
	return json.Marshal(all)
}

// Run starts a task on the service. Nothing of this machine goes with it.
func (s *Service) Run(ctx context.Context, ask Ask) (api.Dispatched, error) {
	switch {
	case ask.hasInput():
		return api.Dispatched{}, task.Refuse(errors.New("stdin is a pipe or a file, and cannot go to a service: have the job fetch its input, or add --no-stdin if it needs none"))
	case len(ask.Spec.Env) > 0:
		return api.Dispatched{}, task.Refuse(errors.New("--env cannot send a variable to a service: drop it"))
	case ask.Spec.Dir != "" && !filepath.IsAbs(ask.Spec.Dir):
		return api.Dispatched{}, task.Refuse(errors.New("--dir names a directory on the service's machines: give its whole path"))
	case ask.NoWake && ask.Spec.Delivery.Wake:
		return api.Dispatched{}, task.Refuse(errors.New("--no-wake rules out --wake: keep one"))
	case !utf8.ValidString(strings.Join(ask.Spec.Argv, " ")):
		return api.Dispatched{}, task.Refuse(errors.New("an argument is not UTF-8 text, so it cannot go to a service: encode it"))
	}
	// With an ID, a call that is repeated starts nothing new.
	ask.Spec.ID = cmp.Or(ask.Spec.ID, task.NewID())
	return api.Run.Call(ctx, s, api.RunRequest{Spec: ask.Spec})
}
