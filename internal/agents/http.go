package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/rouse/rouse/task"
)

type response struct {
	status int
	header http.Header
	body   []byte
}

// post sends JSON. It follows no redirect, which would carry a key elsewhere,
// and its errors name no address.
func post[T any](ctx context.Context, transport *http.Transport, address string, header http.Header, payload T) (response, error) {
	data, err := json.Marshal(payload)
	if err != nil {
		return response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(data))
	if err != nil {
		return response{}, task.Permanent(withoutAddress(err))
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	transport.DisableKeepAlives = true
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return response{}, withoutAddress(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, 4<<20))
	return response{reply.StatusCode, reply.Header, body}, withoutAddress(err)
}

func withoutAddress(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("cannot look up its host: " + dns.Err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	if parse, ok := errors.AsType[*url.Error](err); ok {
		return parse.Err
	}
	return err
}

// failure is nil for a 2xx answer.
func (r response) failure(who, message string) error {
	if r.status/100 == 2 {
		return nil
	}
	err := modelError(who, r.status, message)
	if task.IsPermanent(err) {
		return err
	}
	after := r.header.Get("Retry-After")
	if seconds, bad := strconv.ParseUint(after, 10, 31); bad == nil && seconds > 0 {
		return task.RetryAfter(err, time.Duration(seconds)*time.Second)
	}
	if at, bad := http.ParseTime(after); bad == nil && time.Until(at) > 0 {
		return task.RetryAfter(err, time.Until(at))
	}
	return err
}
