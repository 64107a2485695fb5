package activities

// Request is a way to steer a task. It is the name of both a signal and an
// update. Only Accept has a payload, which is an envelope.Acceptance.
type Request string

// The requests.
const (
	// Cancel stops the job, and any apply, wake or report not yet begun.
	Cancel Request = "cancel"
	// Accept applies a held result.
	Accept Request = "accept"
	// Dismiss gives up a held result.
	Dismiss Request = "dismiss"
	// Redeliver judges the result again and sends it again.
	Redeliver Request = "redeliver"
	// Recheck judges a held result again, and drops it if it has been overtaken. It sends nothing.
	Recheck Request = "recheck"
	// Acknowledge says that the session has the result.
	Acknowledge Request = "acknowledge"
	// Reattach says that the worker that was watching the job is gone.
	Reattach Request = "reattach"
)

// Requests lists them in the order in which signals that arrive together are
// handled. Of two decisions, the one that changes nothing wins.
var Requests = []Request{Cancel, Dismiss, Recheck, Accept, Acknowledge, Redeliver, Reattach}
