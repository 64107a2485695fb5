package activities

import "time"

// Request is a way to steer a task. It is the name of both a signal and an
// update. The payload of Accept is an envelope.Acceptance, and that of TurnEnded a TurnEnd.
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
	// TurnEnded says what became of a turn that had the result.
	TurnEnded Request = "turn_ended"
	// Reattach says that the worker that was watching the job is gone.
	Reattach Request = "reattach"
)

// Requests lists them in the order in which signals that arrive together are
// handled. Of two decisions, the one that changes nothing wins.
var Requests = []Request{Cancel, Dismiss, Recheck, Accept, Acknowledge, TurnEnded, Redeliver, Reattach}

// TurnEnd is either an answer that nobody saw, or a failure.
type TurnEnd struct {
	Answer  string `json:"answer,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Pause is how long the wake waits after its first failure. If it is negative, no wake follows.
	Pause time.Duration `json:"pause,omitempty"`
}
