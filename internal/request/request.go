// Package request makes one HTTP call to an address that a user configured.
// Such an address often holds a secret, so no error here names more than its host.
package request

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/task"
)

// MaxReplyBytes is the limit on a reply's body.
const MaxReplyBytes = 16 << 20

// ErrUnanswered marks a failure after the request may have arrived.
var ErrUnanswered = errors.New("no answer came")

// client follows no redirect, which would carry the body to an address that nobody chose.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

var trustingClient = &http.Client{
	CheckRedirect: client.CheckRedirect,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

// Request is one call.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// AnyCertificate skips the check of the server's certificate, where the user has asked for that.
	AnyCertificate bool
}

// Reply is a whole answer.
type Reply struct {
	Host   string
	Status int
	Header http.Header
	Body   []byte
}

// Do makes the call. Any status is a reply, not an error.
func Do(ctx context.Context, r Request) (Reply, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	call, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, task.Permanent(errors.New("the address is not a valid URL"))
	}
	if r.Header != nil {
		call.Header = r.Header
	}
	reply := Reply{Host: call.URL.Host}
	via := client
	if r.AnyCertificate {
		via = trustingClient
	}
	response, err := via.Do(call)
	if err == nil {
		defer response.Body.Close()
		reply.Status, reply.Header = response.StatusCode, response.Header
		reply.Body, err = io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case err != nil && connected.Load():
		return reply, fmt.Errorf("%w from %s: %w", ErrUnanswered, reply.Host, err)
	case err != nil:
		return reply, fmt.Errorf("cannot reach %s: %w", reply.Host, err)
	case len(reply.Body) > MaxReplyBytes:
		return reply, fmt.Errorf("%s answered with over %d bytes", reply.Host, MaxReplyBytes)
	}
	return reply, nil
}

// Failure is nil for a 2xx reply. Otherwise it is marked permanent, or with the
// delay that the server asked for, where the status says so.
func (r Reply) Failure() error {
	if r.Status/100 == 2 {
		return nil
	}
	err := fmt.Errorf("%s answered %d %s", r.Host, r.Status, http.StatusText(r.Status))
	if said := bytes.TrimSpace(r.Body); len(said) > 0 {
		err = fmt.Errorf("%w: %s", err, said[:min(len(said), 64<<10)])
	}
	passing := r.Status >= http.StatusInternalServerError || r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests
	if !passing {
		return task.Permanent(err)
	}
	return Later(err, r.retryAfter())
}

// maxRetryAfter keeps a server from putting a notice off for good.
const maxRetryAfter = time.Hour

// Later marks err with the delay that a server asked for, if it asked for one.
func Later(err error, seconds float64) error {
	if seconds > 0 {
		return task.RetryAfter(err, time.Duration(min(seconds, maxRetryAfter.Seconds())*float64(time.Second)))
	}
	return err
}

func (r Reply) retryAfter() (seconds float64) {
	value := r.Header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at).Seconds()
	}
	seconds, _ = strconv.ParseFloat(value, 64)
	return seconds
}
