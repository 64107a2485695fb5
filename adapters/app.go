package adapters

import (
	"errors"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/app"
	"github.com/rouse/rouse/internal/notify"
)

// WithApp returns the host with the parts that call a product's web app, for the tasks whose Call has a Job.
// Its other tasks keep the host's own parts. Call it last, on a host that has a Store.
func WithApp(host rouse.Host, address, secret string) (rouse.Host, error) {
	if host.Store == nil {
		return host, errors.New("rouse: a job in an app needs a Store, which holds the claim on each attempt")
	}
	return app.Into(host, func() app.Address { return app.Address{URL: address, Secret: secret} }), notify.Webhook{URL: address, Secret: secret}.Check()
}
