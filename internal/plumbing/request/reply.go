package request

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/rouse/rouse/task"
)

// maxRetryAfter keeps a server from putting a notice, a wake or a report off for good.
const maxRetryAfter = time.Hour

// Reply is a whole answer.
type Reply struct {
	// Host names the server, by its alias if it has one.
	Host   string
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is a 2xx.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// IsAway reports whether the status is one that a server, or the proxy before it, gives while it is being replaced or is overloaded.
func (r Reply) IsAway() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusBadGateway || r.Status == http.StatusServiceUnavailable
}

// Failure is nil for a 2xx reply. Otherwise it is marked permanent, or with the
// delay that the server asked for, where the status says so.
func (r Reply) Failure() error {
	if r.OK() {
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
	return Later(err, r.RetryAfter())
}

// RetryAfter is the delay that the header of that name asks for. Pass it to Later, which checks it.
func (r Reply) RetryAfter() (seconds float64) {
	value := r.Header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at).Seconds()
	}
	seconds, _ = strconv.ParseFloat(value, 64)
	return seconds
}

// Later marks err with the delay that a server asked for, if it asked for one.
func Later(err error, seconds float64) error {
	if pause := Pause(seconds); pause > 0 {
		return task.RetryAfter(err, pause)
	}
	return err
}

// Pause is the delay that a server asked for, within bounds. It is 0 if it asked for none.
func Pause(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}
