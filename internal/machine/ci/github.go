package ci

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
)

const (
	// callLimit ends a call that hangs. It leaves time for a long log.
	callLimit = 3 * time.Minute
	maxPages  = 50
)

// github calls the REST API through gh, which has the user's login.
type github struct {
	gh, host string
	env      program.Env
	interval time.Duration
	// say tells the reader of the job's output, once, that GitHub is holding the wait up.
	say func()
	// logOptions are what this gh needs to pass a coloured log through.
	logOptions func() []string
	// pages holds the last answer from each address. To hear that it is unchanged costs none of the hourly quota.
	pages sync.Map
}

// plainEnv keeps gh from colouring its JSON, and from calls of its own.
func plainEnv(env program.Env) program.Env {
	return env.Filter(func(name string) bool { return name != "CLICOLOR_FORCE" && name != "GH_FORCE_TTY" }).With("GH_NO_UPDATE_NOTIFIER", "1")
}

// refusal is an answer that no retry will change.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("%s (HTTP %d)", r.message, r.status) }

// statusOf returns 0 for an error that is no refusal.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

// rateLimit is GitHub's request for a pause of this length.
type rateLimit time.Duration

func (rateLimit) Error() string { return "GitHub's rate limit was reached" }

// reader takes an answer that has succeeded, or that says that nothing has changed.
type reader func(status int, header http.Header, body io.Reader) error

// call waits out rate limits, and any other trouble that passes within a number of intervals.
func (g *github) call(ctx context.Context, patience int, read reader, args ...string) error {
	for {
		err := g.callOnce(ctx, read, args)
		pause := g.interval
		if limit, limited := errors.AsType[rateLimit](err); limited {
			pause = max(pause, time.Duration(limit))
		} else if patience--; err == nil || statusOf(err) != 0 || ctx.Err() != nil || patience < 0 {
			return err
		}
		if g.say(); !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// callOnce goes by the status line, since gh exits 1 for a 304 too. It streams the body, which may be a long log.
func (g *github) callOnce(ctx context.Context, read reader, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.gh, append([]string{"api", "--include", "--hostname", g.host}, args...)...)
	var said strings.Builder
	cmd.Env, cmd.Stderr = g.env, &said
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	status, err := g.readAnswer(bufio.NewReader(stdout), read)
	_, _ = io.Copy(io.Discard, stdout)
	// With no status GitHub was not reached, and a 200 may have been cut short.
	if ended := cmd.Wait(); ended != nil && (status == 0 || status == http.StatusOK) {
		return errors.New(cmp.Or(strings.TrimSpace(said.String()), "gh ended with "+ended.Error()))
	}
	return err
}

func (g *github) readAnswer(answer *bufio.Reader, read reader) (status int, err error) {
	line, _ := answer.ReadString('\n')
	if _, err := fmt.Sscanf(line, "%s %d", new(string), &status); err != nil {
		return 0, fmt.Errorf("gh printed %.80q where a status line belongs", line)
	}
	fields, _ := textproto.NewReader(answer).ReadMIMEHeader()
	header := http.Header(fields)
	if status < http.StatusBadRequest {
		return status, read(status, header, answer)
	}
	var body struct{ Message string }
	_ = json.NewDecoder(answer).Decode(&body)
	after, _ := strconv.Atoi(header.Get("Retry-After"))
	reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	switch forbidden := status == http.StatusForbidden || status == http.StatusTooManyRequests; {
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return status, fmt.Errorf("GitHub answered with HTTP %d", status)
	case forbidden && after > 0:
		return status, rateLimit(time.Duration(after) * time.Second)
	case forbidden && header.Get("X-Ratelimit-Remaining") == "0":
		return status, rateLimit(time.Until(time.Unix(reset+1, 0)))
	case status == http.StatusTooManyRequests, forbidden && strings.Contains(body.Message, "rate limit"):
		return status, rateLimit(brief * g.interval)
	}
	return status, &refusal{status, cmp.Or(body.Message, http.StatusText(status))}
}

// page is one answer in JSON.
type page struct {
	etag    string
	body    []byte
	hasNext bool
}

// get decodes the answer from a path, and reports whether a next page follows.
func (g *github) get(ctx context.Context, path string, into any) (hasNext bool, err error) {
	known, _ := g.pages.Load(path)
	p, _ := known.(page)
	args := []string{path}
	if p.etag != "" {
		args = append(args, "--header", "If-None-Match: "+p.etag)
	}
	err = g.call(ctx, outage, func(status int, header http.Header, body io.Reader) error {
		if status == http.StatusNotModified {
			return json.Unmarshal(p.body, into)
		}
		data, err := io.ReadAll(body)
		if err = cmp.Or(err, json.Unmarshal(data, into)); err == nil {
			p = page{header.Get("Etag"), data, strings.Contains(header.Get("Link"), `rel="next"`)}
			g.pages.Store(path, p)
		}
		return err
	}, args...)
	return p.hasNext && err == nil, err
}

// find is get for something that may not exist, such as a deleted branch or a commit that a repository has not seen.
func (g *github) find(ctx context.Context, path string, into any) (hasNext bool, err error) {
	hasNext, err = g.get(ctx, path, into)
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		err = nil
	}
	return hasNext, err
}

// list returns the items of all the pages of a path, which ends with its query. Each page has them under one of these keys.
func list[Item any](ctx context.Context, g *github, path string) (all []Item, err error) {
	// Only the first page may be missing. To pass over a later one could hide a failure.
	for number, get := 1, g.find; number <= maxPages; number, get = number+1, g.get {
		var p struct {
			Runs     []Item `json:"workflow_runs"`
			Checks   []Item `json:"check_runs"`
			Statuses []Item `json:"statuses"`
		}
		hasNext, err := get(ctx, fmt.Sprintf("%sper_page=100&page=%d", path, number), &p)
		if all = append(append(append(all, p.Runs...), p.Checks...), p.Statuses...); !hasNext {
			return all, err
		}
	}
	return nil, fmt.Errorf("the commit has over %d checks", 100*maxPages)
}

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
