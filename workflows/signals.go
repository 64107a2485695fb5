package workflows

import (
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Signal is a way to steer a task. The payload of SignalAccept is an Acceptance, and that of SignalTurnEnded a TurnEnd.
type Signal string

// The signals. The first five are also updates, which answer with a Handled.
const (
	// SignalCancel stops the job, and any apply, wake or report not yet begun.
	SignalCancel Signal = "cancel"
	// SignalAccept applies a held result.
	SignalAccept Signal = "accept"
	// SignalDismiss gives up a held result.
	SignalDismiss Signal = "dismiss"
	// SignalRedeliver judges the result again and sends it again.
	SignalRedeliver Signal = "redeliver"
	// SignalRecheck judges a held result again, and drops it if it has been overtaken. It sends nothing.
	SignalRecheck Signal = "recheck"
	// SignalAcknowledge says that the session has the result.
	SignalAcknowledge Signal = "acknowledge"
	// SignalTurnEnded says what became of a turn that had the result.
	SignalTurnEnded Signal = "turn_ended"
	// SignalReattach says that the worker that was watching the job is gone.
	SignalReattach Signal = "reattach"
	// SignalSlot says that a queued job has been given a slot.
	SignalSlot Signal = "slot"
)

// signalOrder is the order in which signals that arrive together are handled. Of two decisions, the one that changes nothing wins.
var signalOrder = []Signal{
	SignalCancel, SignalDismiss, SignalRecheck, SignalAccept, SignalAcknowledge, SignalTurnEnded, SignalRedeliver, SignalReattach, SignalSlot,
}

// QueryTask answers with the task as it stands.
const QueryTask = "task"

// Acceptance is the payload of an accept: what the person was shown.
type Acceptance = envelope.Acceptance

// Handled is the answer to an update.
type Handled struct {
	// Changed is false if the request found nothing to do.
	Changed bool      `json:"changed"`
	Task    task.Task `json:"task"`
}

// TurnEnd is either an answer that nobody saw, or a failure.
type TurnEnd struct {
	Answer  string `json:"answer,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Pause is how long the wake waits after its first failure. If it is negative, no wake follows.
	Pause time.Duration `json:"pause,omitempty"`
}
