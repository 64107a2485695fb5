package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/internal/engine/gate"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

// applier has the app write the results of its own jobs.
type applier struct {
	app
	others parts.Applier
}

func (a applier) Apply(ctx context.Context, t task.Task, gate parts.Gate) error {
	if !t.AtApp() {
		if a.others == nil {
			return task.Permanent(errors.New("this worker applies only the results of jobs in the app"))
		}
		return a.others.Apply(ctx, t, gate)
	}
	judgement := gate(ctx)
	if !judgement.Proceed {
		return nil
	}
	asked := api.AppApply{
		AppCall: about(api.CallApply, t), Input: t.Call.Input, Result: json.RawMessage(t.Result),
		State: map[string]json.RawMessage{}, Accepted: t.Apply.Accepted != nil,
	}
	for i, facet := range t.Envelope {
		switch reading := judgement.Readings[i]; {
		case facet.Kind != envelope.Key:
		case reading.Doubt != "":
			// A person may accept that a key could not be checked. With no value to compare, the app might overwrite anything.
			return fmt.Errorf("%w: its state could not be read", parts.ErrAway)
		default:
			asked.State[facet.Name] = json.RawMessage(reading.Value)
		}
	}
	// From here no cancel cuts the write short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	id := fmt.Sprintf("apply-%s-%d", t.ID, t.CreatedAt.UnixMilli())
	return apply.AnswerOf(post(ctx, a.address(), id, asked, request.Request{Transport: unpooled}))
}

// HoldsResult implements parts.ResultHolder.
func (a applier) HoldsResult(t task.Task) bool {
	holder, ok := a.others.(parts.ResultHolder)
	return ok && !t.AtApp() && holder.HoldsResult(t)
}

// ReadResult implements gate.ResultReader.
func (a applier) ReadResult(t task.Task) (*task.ResultFile, string) {
	if reader, ok := a.others.(gate.ResultReader); ok && !t.AtApp() {
		return reader.ReadResult(t)
	}
	return nil, ""
}
