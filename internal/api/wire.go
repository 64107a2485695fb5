package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/rouse/rouse/task"
)

// BuildHeader carries the build of the worker binary that the caller would start.
const BuildHeader = "Rouse-Build"

// CeilingHeader carries the caller's priority and hard limits, which a worker that it started would have.
const CeilingHeader = "Rouse-Ceiling"

// The words that a worker writes to its guard. The last one counts.
const (
	GuardNeeded   = '1' // tasks are open
	GuardUnneeded = '0'
)

// Code says what kind of failure an Error is.
type Code string

// The codes.
const (
	Refused      Code = "refused"      // the request is at fault
	NotFound     Code = "not_found"    // no task has that ID
	OtherBuild   Code = "other_build"  // the worker is not the one beside the caller
	Stopping     Code = "stopping"     // the worker is shutting down
	Unauthorized Code = "unauthorized" // a call over the network has no good token
	Unavailable  Code = "unavailable"  // the shared store is not open
	TooMany      Code = "too_many"     // the owner has too many open tasks
	Unwanted     Code = "unwanted"     // a report is of an attempt that is over
	Failed       Code = "failed"       // anything else
)

// Error is the body of every reply that is not 200.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// ErrorOf sorts an error into its code.
func ErrorOf(err error) *Error {
	code := Failed
	switch known, isKnown := errors.AsType[*Error](err); {
	case isKnown:
		code = known.Code
	case errors.Is(err, task.ErrTooMany):
		code = TooMany
	case task.IsRefused(err):
		code = Refused
	case errors.Is(err, task.ErrNotFound):
		code = NotFound
	}
	return &Error{Code: code, Message: err.Error()}
}

// HTTPStatus is the status that goes with the code.
func (c Code) HTTPStatus() int {
	switch c {
	case Refused:
		return http.StatusBadRequest
	case NotFound:
		return http.StatusNotFound
	case TooMany:
		return http.StatusTooManyRequests
	case OtherBuild, Unwanted:
		return http.StatusConflict
	case Unauthorized:
		return http.StatusUnauthorized
	case Stopping, Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Doer carries a request to the worker.
type Doer interface {
	Do(ctx context.Context, path string, body []byte) (io.ReadCloser, error)
}

// Open makes a call and returns the reply's body.
func (e Endpoint[Request, Reply]) Open(ctx context.Context, worker Doer, request Request) (io.ReadCloser, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return worker.Do(ctx, e.Path, body)
}

// Call makes a call and decodes its reply.
func (e Endpoint[Request, Reply]) Call(ctx context.Context, worker Doer, request Request) (Reply, error) {
	var reply Reply
	body, err := e.Open(ctx, worker, request)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("read the worker's reply: %w", err)
	}
	return reply, nil
}

// Decode reads a request. An empty body is an empty request.
func (e Endpoint[Request, Reply]) Decode(w http.ResponseWriter, r *http.Request) (Request, error) {
	var request Request
	// Only a body read to its end lets the server notice that the caller has left.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequestBytes))
	var given struct {
		Owner json.RawMessage
		Spec  struct{ Owner json.RawMessage }
	}
	if err == nil && len(body) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		err = cmp.Or(decoder.Decode(&request), json.Unmarshal(body, &given))
	}
	if err != nil {
		return request, task.Refuse(fmt.Errorf("the request must be one JSON object of up to %d bytes: %w", MaxRequestBytes, err))
	}
	for _, owner := range []string{string(given.Owner), string(given.Spec.Owner)} {
		// This is how a caller sends a user who is not logged in. Once decoded, it would look like no owner at all.
		if owner == `""` || owner == "null" {
			return request, task.Refuse(fmt.Errorf("owner is %s: name the user, or leave the field out", owner))
		}
	}
	return request, nil
}
