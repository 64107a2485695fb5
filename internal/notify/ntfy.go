package notify

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"

	"github.com/rouse/rouse/internal/plumbing/request"
)

// ntfyBytes is under the server's 4,095, since the push services behind it
// cut the end off a message that passes 4,000 with its JSON around it.
const ntfyBytes = 3000

type ntfyTopic struct {
	config *ntfy.Config
	// fixedPriority is set when the URL gives one.
	fixedPriority bool
}

func newNtfy(address *url.URL) (service, error) {
	var parsed ntfy.Service
	if err := parsed.Initialize(address, nil); err != nil {
		return nil, err
	}
	if c := parsed.Config; c.Host == "" || (c.Scheme != "http" && c.Scheme != "https") {
		return nil, errors.New("it needs a host, and a scheme option can only be http or https")
	}
	return ntfyTopic{config: parsed.Config, fixedPriority: strings.Contains(strings.ToLower(address.RawQuery), "priority=")}, nil
}

func (n ntfyTopic) Fits(m Message) bool { return len(m.Body) <= ntfyBytes }

func (n ntfyTopic) Show(ctx context.Context, m Message) error {
	c := n.config
	priority := c.Priority.String()
	if m.Urgent && !n.fixedPriority {
		priority = ntfy.PriorityHigh.String()
	}
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	for name, value := range map[string]string{
		"Title": m.labelled(c.Title).Title, "Priority": priority, "Tags": strings.Join(c.Tags, ","), "Actions": strings.Join(c.Actions, ";"),
		"Click": c.Click, "Attach": c.Attach, "Filename": c.Filename, "Delay": c.Delay, "Email": c.Email, "Icon": c.Icon,
		// With this, a repeat replaces the first on the phone.
		"Sequence-ID": m.ID,
	} {
		if value != "" {
			header.Set("X-"+name, mime.BEncoding.Encode("utf-8", value))
		}
	}
	if !c.Cache {
		header.Set("X-Cache", "no")
	}
	if !c.Firebase {
		header.Set("X-Firebase", "no")
	}
	if c.Username+c.Password != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password)))
	}
	call := request.Request{Method: http.MethodPost, URL: c.GetAPIURL(), Header: header, Body: []byte(m.Body)}
	if c.DisableTLSVerification {
		call.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	}
	reply, err := request.Do(ctx, call)
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%w: add ?scheme=http to the channel's url", err)
	}
	if err != nil {
		return err
	}
	return reply.Failure()
}
