package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rouse/rouse/task"
)

// Key asks an application for a session key. Only a good answer without the key
// means that it is unset; anything else is doubt, and must not discard a result.
func Key(ctx context.Context, address string, headers map[string]string, session task.SessionID, key string) (value string, set bool, err error) {
	header := http.Header{"Accept": {"application/json"}, "Cache-Control": {"no-cache"}}
	for name, value := range headers {
		header.Set(name, value)
	}
	// This escaping is right in a path and in a query alike.
	escaped := strings.ReplaceAll(url.QueryEscape(string(session)), "+", "%20")
	if strings.Trim(escaped, ".") == "" {
		return "", false, task.Refuse(fmt.Errorf("session %q cannot be a part of an address: choose another name", session))
	}
	reply, err := Do(ctx, Request{Method: http.MethodGet, URL: strings.ReplaceAll(address, "{session}", escaped), Header: header})
	// Accept matches on the words of a failure, so they leave out what differs
	// from call to call: the local port, and the body with its request ID.
	if errors.Is(err, ErrUnanswered) {
		return "", false, fmt.Errorf("%w from %s", ErrUnanswered, reply.Host)
	}
	if reply.Status != http.StatusOK && err == nil {
		err = fmt.Errorf("%s answered %d %s", reply.Host, reply.Status, http.StatusText(reply.Status))
	}
	if err != nil {
		return "", false, err
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(reply.Body, &keys) != nil || keys == nil {
		return "", false, fmt.Errorf("%s did not answer with a JSON object", reply.Host)
	}
	raw, set := keys[key]
	if !set || string(raw) == "null" {
		return "", false, nil
	}
	if json.Unmarshal(raw, &value) != nil {
		value = string(raw)
	}
	if len(value) > task.MaxValueBytes {
		return "", false, errors.New("its value is over the limit of 1 MiB: serve a version or a hash")
	}
	return value, true, nil
}
