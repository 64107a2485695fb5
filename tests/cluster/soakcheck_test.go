//go:build outside

package cluster

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/local"
	"github.com/rouse/rouse/task"
)

// observedOwner is one user's tasks at the end, with the badge and the inbox that the service gives them.
type observedOwner struct {
	owner task.Owner
	badge int
	inbox []task.ID
	tasks []observedTask
}

// observedTask is what the user did, what the product was sent, and the service's last record.
type observedTask struct {
	ask
	notices []task.Notice
	applies []local.ApplyInput
	woken   []task.SessionID
	record  task.Task
}

type faultKind string

const (
	lostNotice  faultKind = "lost notice"
	doubleApply faultKind = "double apply"
	staleApply  faultKind = "stale apply"
	lostApply   faultKind = "lost apply"
	wrongWake   faultKind = "wrong wake"
	wrongEnd    faultKind = "wrong end"
	wrongBadge  faultKind = "wrong badge"
)

type fault struct {
	kind   faultKind
	detail string
}

func kindsOf(faults []fault) (kinds []faultKind) {
	for _, f := range faults {
		kinds = append(kinds, f.kind)
	}
	return kinds
}

func check(seen []observedOwner) (faults []fault) {
	for _, owner := range seen {
		var inbox []task.ID
		for _, o := range slices.Backward(owner.tasks) {
			var rival observedTask
			if i := slices.IndexFunc(owner.tasks, func(other observedTask) bool { return other.id == o.rival }); i >= 0 {
				rival = owner.tasks[i]
			}
			for _, kind := range o.faults(rival) {
				faults = append(faults, fault{kind, fmt.Sprintf("%s (%s, which should be %s), with %d applies and the notices %v: %s", o.id, o.scenario, o.want, len(o.applies), o.noticeIDs(), asJSON(o.record))})
			}
			if o.belongsInInbox() {
				inbox = append(inbox, o.id)
			}
		}
		if owner.badge != len(inbox) || !slices.Equal(owner.inbox, inbox) {
			faults = append(faults, fault{wrongBadge, fmt.Sprintf("%s has %d, for %v, and should have %v", owner.owner, owner.badge, owner.inbox, inbox)})
		}
	}
	return faults
}

func (o observedTask) faults(rival observedTask) (kinds []faultKind) {
	report := func(kind faultKind, holds bool) {
		if holds {
			kinds = append(kinds, kind)
		}
	}
	result, succeeded := "rewrote "+string(o.id), o.record.Outcome != nil && o.record.Outcome.Kind == task.Succeeded
	report(lostNotice, !slices.ContainsFunc(o.notices, func(n task.Notice) bool { return n.Task.Outcome != nil && (!succeeded || n.Task.Tail == result) }))
	report(lostNotice, slices.ContainsFunc(o.record.Notices, func(issued task.Issued) bool { return !slices.Contains(o.noticeIDs(), issued.ID) }))
	report(doubleApply, len(o.applies) > 1)
	for _, applied := range o.applies {
		report(staleApply, o.want != task.Applied || applied.Accepted != o.decided || applied.Result != result || wasApplied(rival))
		report(wrongEnd, !o.record.ApplyRan())
	}
	report(lostApply, o.record.Standing() == task.Applied && !wasApplied(o))
	report(wrongWake, slices.ContainsFunc(o.woken, func(session task.SessionID) bool { return session != o.record.Session || !o.record.Delivery.Wake }))
	report(wrongWake, o.record.Wake != nil && o.record.Wake.State != task.WakeSkipped && len(o.woken) == 0)
	report(wrongEnd, o.record.State != task.Done || !o.endIsRight(rival))
	return kinds
}

// endIsRight allows another end than the one wanted only where the task tells of a fault that explains it.
func (o observedTask) endIsRight(rival observedTask) bool {
	standing := o.record.Standing()
	switch {
	case o.scenario == "terminated":
		return o.record.Interrupted == task.ByTerminate
	case standing == o.want, standing == task.Waiting && rival.record.ApplyRan():
		return true
	case standing == task.Unapplied:
		return o.record.Apply.State == task.ApplyUnknown && !o.record.Delivery.SafeToRepeat
	case standing == task.Waiting:
		// An outage at the job's end is waited out. Only one at its dispatch leaves a doubt for good.
		return slices.ContainsFunc(o.notices, func(n task.Notice) bool { return hasDoubt(n.Task) && !n.Task.Verdict.MayPass() })
	}
	return o.scenario == "command" && o.record.Outcome.Kind == task.Lost
}

// belongsInInbox goes by what the product was sent and what the user did, and not by the service's record.
func (o observedTask) belongsInInbox() bool {
	if slices.ContainsFunc(o.notices, o.isUnread) || len(o.notices) == 0 {
		return true
	}
	last := slices.MaxFunc(o.notices, func(a, b task.Notice) int { return len(a.Task.Notices) - len(b.Task.Notices) })
	return last.Task.AwaitsDecision() && (!o.decided || o.want != task.Dismissed)
}

// isUnread is false for a notice that the user's reading listed, and for the next one if it only tells of the apply that the reading showed.
func (o observedTask) isUnread(n task.Notice) bool {
	later := len(n.Task.Notices) - len(o.read.Notices)
	return later > 1 || (later == 1 && (n.Kind != task.NoticeApply || asJSON(n.Task.Apply) != asJSON(o.read.Apply)))
}

func (o observedTask) noticeIDs() (ids []string) {
	for _, notice := range o.notices {
		if !slices.Contains(ids, notice.ID) {
			ids = append(ids, notice.ID)
		}
	}
	return ids
}

func wasApplied(o observedTask) bool { return len(o.applies) > 0 }

func hasDoubt(t task.Task) bool {
	return t.Verdict != nil && slices.ContainsFunc(t.Verdict.Changes, func(c envelope.Change) bool { return c.Doubt })
}

func asJSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}
