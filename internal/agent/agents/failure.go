package agents

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/task"
)

// Patterns are compiled on failure only, to keep the CLI's start short.
const (
	urlPattern    = `\bhttps?://\S+`
	statusPattern = `(?i)(?:^|\b(?:status|code|error|http)\W{0,3}|: )([45]\d\d)\b`
	// quotaPattern is a 429 that waiting a while will not clear.
	quotaPattern = `(?i)insufficient_quota|billing_error|credit balance|usage limit`
	loginPattern = `(?i)not logged in|/login|api.?key|missing environment variable|auth method|unauthorized|authenticat`
)

// modelError words a service's refusal and marks it if it is final. With no
// HTTP status, it looks for one in the message.
func modelError(who string, status int, message string) error {
	message = regexp.MustCompile(urlPattern).ReplaceAllString(strings.Join(strings.Fields(message), " "), "[address]")
	err := fmt.Errorf("%s failed: %s", who, message)
	if status >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s answered %d: %s", who, status, message)
	} else if found := regexp.MustCompile(statusPattern).FindStringSubmatch(message); found != nil {
		status, _ = strconv.Atoi(found[1])
	}
	switch {
	case regexp.MustCompile(quotaPattern).MatchString(message):
		return task.Permanent(fmt.Errorf("%w (check the account's quota)", err))
	case status == http.StatusUnauthorized, status < http.StatusMultipleChoices && regexp.MustCompile(loginPattern).MatchString(message):
		return task.Permanent(fmt.Errorf("%w (check the login or key)", err))
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests:
		return err
	case status >= http.StatusMultipleChoices && status < http.StatusInternalServerError:
		return task.Permanent(err)
	}
	return err
}

// replyError is modelError for a reply over HTTP, and nil for a good one.
func replyError(reply request.Reply, message string) error {
	if reply.OK() {
		return nil
	}
	err := modelError(reply.Host, reply.Status, message)
	if task.IsPermanent(err) {
		return err
	}
	return request.Later(err, reply.RetryAfter())
}

func errRefusal() error { return task.Permanent(errors.New("the model refused to write the report")) }
