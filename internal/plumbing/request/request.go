// Package request makes one HTTP call to an address that a user configured.
// Such an address often holds a secret, so no error here names more than its host.
package request

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/rouse/rouse/task"
)

// maxReplyBytes is the limit on a reply's body.
const maxReplyBytes = 16 << 20

// ErrUnanswered marks a failure after the request may have arrived.
var ErrUnanswered = errors.New("no answer came")

// Request is one call.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// Transport is net/http's default if nil.
	Transport http.RoundTripper
	// Alias, if set, stands for the server in errors, which then name no address at all.
	Alias string
	// Stream, if set, reads the body of a 200 reply as it comes. The reply then has none.
	Stream func(io.Reader) error
}

// IsAddress reports whether text is an http:// or https:// URL with a host.
func IsAddress(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// PostJSON is Do for a POST with the payload as its body.
func PostJSON[T any](ctx context.Context, r Request, payload T) (Reply, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return Reply{}, task.Permanent(err)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, r.Header)
	r.Method, r.Header, r.Body = http.MethodPost, header, body
	return Do(ctx, r)
}

// Do makes the call. Any status is a reply, not an error. It follows no
// redirect, which would carry the body or a key to an address that nobody chose.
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
	reply := Reply{Host: cmp.Or(r.Alias, call.URL.Host)}
	client := http.Client{Transport: r.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(call)
	if err == nil {
		defer response.Body.Close()
		reply.Status, reply.Header = response.StatusCode, response.Header
		if r.Stream != nil && reply.Status == http.StatusOK {
			err = r.Stream(response.Body)
		} else {
			reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
		}
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if r.Alias != "" {
		err = withoutAddress(err)
	}
	switch {
	case err != nil && connected.Load():
		return reply, fmt.Errorf("%w from %s: %w", ErrUnanswered, reply.Host, err)
	case err != nil:
		return reply, fmt.Errorf("cannot reach %s: %w", reply.Host, err)
	case len(reply.Body) > maxReplyBytes:
		return reply, fmt.Errorf("%s answered with over %d bytes", reply.Host, maxReplyBytes)
	}
	return reply, nil
}

func withoutAddress(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("cannot look up its host: " + dns.Err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// A failure to reach a proxy wraps another.
		return withoutAddress(op.Err)
	}
	return err
}
