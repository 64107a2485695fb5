package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

// QueryTask answers with the task as it stands.
const QueryTask = "task"

// Signal names a way to steer a task. Only SignalAccept has a payload.
type Signal string

// The signals.
const (
	// SignalCancel stops the job, and any apply, wake or report not yet begun.
	SignalCancel Signal = "cancel"
	// SignalAccept applies a held result. Its payload is an Acceptance.
	SignalAccept Signal = "accept"
	// SignalDismiss gives up a held result.
	SignalDismiss Signal = "dismiss"
	// SignalRedeliver judges the result again and sends it again.
	SignalRedeliver Signal = "redeliver"
	// SignalAcknowledge says that the session has the result.
	SignalAcknowledge Signal = "acknowledge"
	// SignalReattach says that the worker that was watching the job is gone.
	SignalReattach Signal = "reattach"
)

// Acceptance lists the advisory reasons that the person was shown.
type Acceptance struct {
	Reasons []string `json:"reasons"`
}

type signals struct {
	cancel, accept, dismiss, redeliver, acknowledge, reattach workflow.ReceiveChannel
}

func listen(ctx workflow.Context) signals {
	channel := func(name Signal) workflow.ReceiveChannel { return workflow.GetSignalChannel(ctx, string(name)) }
	return signals{
		cancel: channel(SignalCancel), accept: channel(SignalAccept), dismiss: channel(SignalDismiss),
		redeliver: channel(SignalRedeliver), acknowledge: channel(SignalAcknowledge), reattach: channel(SignalReattach),
	}
}

// waiting reports whether steer has anything to do.
func (s signals) waiting() bool {
	return s.accept.Len()+s.dismiss.Len()+s.redeliver.Len()+s.acknowledge.Len()+s.reattach.Len() > 0
}

// drain empties a channel, and reports whether it held anything.
func drain(channel workflow.ReceiveChannel) bool {
	received := false
	for channel.ReceiveAsync(nil) {
		received = true
	}
	return received
}

// steer handles one signal that arrived after the job ended.
func (r *run) steer(ctx workflow.Context) {
	var acceptance Acceptance
	switch {
	case drain(r.signals.acknowledge):
		r.acknowledge()
	// Of two decisions that arrive together, the one that changes nothing wins.
	case r.signals.dismiss.ReceiveAsync(nil):
		r.dismiss()
	case r.signals.accept.ReceiveAsync(&acceptance):
		r.accept(acceptance)
	case drain(r.signals.redeliver):
		r.announce(ctx)
		return
	default:
		drain(r.signals.reattach)
	}
	r.unrecorded = true
}

func (r *run) cancelDue() bool {
	return r.signals.cancel.Len() > 0 || (r.root.Err() != nil && r.task.Interrupted == "")
}

// noteCancel treats our signal and Temporal's own cancellation alike.
func (r *run) noteCancel() {
	if !r.cancelDue() {
		return
	}
	drain(r.signals.cancel)
	if r.task.Interrupted == "" {
		r.task.Interrupted = task.ByCancel
		r.unrecorded = true
	}
	for _, stop := range []workflow.CancelFunc{r.stopWake, r.stopReport} {
		if stop != nil {
			stop()
		}
	}
}
