package apply

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// slowTemporal answers every heartbeat late, as a server under load does.
type slowTemporal struct {
	client.Client
	answered atomic.Bool
}

func (s *slowTemporal) RecordActivityHeartbeat(ctx context.Context, _ []byte, _ ...any) error {
	if !wait.Sleep(ctx, freshFor+100*time.Millisecond) {
		return ctx.Err()
	}
	s.answered.Store(true)
	return nil
}

type gateOnly struct{}

func (gateOnly) Apply(ctx context.Context, _ task.Task, gate parts.Gate) error {
	gate(ctx)
	return nil
}

func TestASlowTemporalDelaysAnApplyAndLetsNoChangeThrough(t *testing.T) {
	for meanwhile, want := range map[string]task.ApplyState{"1": task.ApplyApplied, "2": task.ApplyPending} {
		t.Run("the key becomes "+meanwhile, func(t *testing.T) {
			t.Parallel()
			temporal := &slowTemporal{}
			host := engine.New(parts.Host{Temporal: temporal, Applier: gateOnly{}, Sources: map[envelope.Kind]parts.Source{
				envelope.Key: parts.SourceFunc(func(context.Context, parts.Query) (envelope.Reading, error) {
					if temporal.answered.Load() {
						return envelope.Of(meanwhile), nil
					}
					return envelope.Of("1"), nil
				}),
			}})
			attempt := func(ctx context.Context, t task.Task) (Applied, error) { return Attempt(ctx, host, t) }
			env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment().SetTestTimeout(time.Minute)
			env.RegisterActivity(attempt)
			answer, err := env.ExecuteActivity(attempt, task.Task{
				Spec: task.Spec{ID: "a", Delivery: task.Delivery{Apply: "it"}}, Verdict: &envelope.Verdict{Class: envelope.Applicable}, Apply: &task.Apply{State: task.ApplyPending},
				Envelope: envelope.Envelope{{Kind: envelope.Key, Name: "version", Declared: true, OnChange: envelope.Advisory, Baseline: envelope.Of("1")}},
			})
			require.NoError(t, err)
			var applied Applied
			require.NoError(t, answer.Get(&applied))
			require.Equal(t, want, applied.State)
		})
	}
}
