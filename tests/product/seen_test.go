package product

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

// Package accept does the same through the binaries. A long value gives every edit the same words.
func TestNoAcceptInGoAppliesOverAnUnseenChange(t *testing.T) {
	t.Parallel()
	type view struct {
		version int
		// shown is nil for a person who has had only the notice.
		shown *task.Task
	}
	p := runProduct(t, rouse.Host{Store: newStore(t)})
	applied, refused := 0, 0
	for seed := range uint64(8) {
		random, owner, version := rand.New(rand.NewPCG(seed, 0)), task.Owner(fmt.Sprint("user", seed)), 0
		edit := func() { version++; p.open(owner, fmt.Sprintf("%0100d", version)) }
		edit()
		id := p.Send(ask(owner))
		edit()
		held := p.finish(id)
		views := []view{{version: version}, {version: version}, {version, &held}}
		edit()
		for step := 0; step < 20 && p.Done(id).AwaitsDecision(); step++ {
			person := &views[random.IntN(len(views))]
			var read task.Task
			switch random.IntN(8) {
			case 0:
				edit()
				continue
			case 1:
				read = must(p.Get(p.ctx, id))(t)
			case 2:
				read = must(p.Wait(p.ctx, id))(t)
			case 3:
				read = must(p.List(p.ctx, task.Filter{Owner: owner, Inbox: true}))(t)[0]
			case 4:
				read = must(p.Redeliver(p.ctx, id))(t)
			default:
				p.acceptFrom(person.shown, id, random.IntN(2) == 0)
				if p.Done(id).AwaitsDecision() {
					refused++
				} else {
					applied++
					assert.Equal(t, version, person.version, "seed %d: applied over a version that was not shown", seed)
				}
				continue
			}
			require.NoError(t, p.MarkRead(p.ctx, read))
			if random.IntN(3) == 0 {
				*person = view{version, &read}
			}
		}
	}
	assert.Positive(t, applied)
	assert.Positive(t, refused)
}

func (p *product) acceptFrom(shown *task.Task, id task.ID, bySignal bool) {
	p.t.Helper()
	var seen workflows.Acceptance
	if shown != nil {
		seen = shown.Verdict.Acceptance()
	}
	var err error
	switch last := p.Done(id); {
	case bySignal:
		var run client.WorkflowRun
		run, err = p.Temporal.SignalWithStartWorkflow(p.ctx, last.Workflow, "accept", seen, client.StartWorkflowOptions{TaskQueue: p.Queue}, workflows.Name, last)
		require.NoError(p.t, err)
		err = run.Get(p.ctx, nil)
	case shown == nil:
		_, err = p.Accept(p.ctx, id)
	default:
		_, err = p.AcceptSeen(p.ctx, id, seen)
	}
	require.NoError(p.t, err)
}

func TestAHostsFailedApplyIsTriedAgainOnlyByAnAccept(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]rouse.Store{"with a store": newStore(t), "with none": nil} {
		t.Run(name, func(t *testing.T) {
			var tries atomic.Int32
			p := runProduct(t, rouse.Host{Store: store, Applier: applyFunc(func(task.Task) error {
				if tries.Add(1) < 3 {
					return task.Permanent(assert.AnError)
				}
				return nil
			})})
			spec := ask("ann")
			spec.Contract = task.Contract{MaxAge: task.Duration(1 << 50)}
			failed := p.finish(p.Send(spec))
			require.Equal(t, task.Unapplied, failed.Standing())
			must(p.Redeliver(p.ctx, failed.ID))(t)
			p.Done(failed.ID)
			require.EqualValues(t, 1, tries.Load())
			require.Equal(t, 2, must(p.Accept(p.ctx, failed.ID))(t).Apply.Failures)
			require.Equal(t, task.Applied, must(p.Accept(p.ctx, failed.ID))(t).Standing())
			require.EqualValues(t, 3, tries.Load())
		})
	}
}
