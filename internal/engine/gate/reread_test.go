package gate

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

type countingClassifier struct{ calls int }

func (c *countingClassifier) Classify(context.Context, task.Task, envelope.Delta) (envelope.Verdict, error) {
	c.calls++
	return envelope.Verdict{Class: envelope.Applicable}, nil
}

func TestReread(t *testing.T) {
	values := map[string]string{"doc": "1", "probe": "2"}
	host := engine.New(parts.Host{Sources: map[envelope.Kind]parts.Source{envelope.Key: parts.SourceFunc(func(_ context.Context, q parts.Query) (envelope.Reading, error) {
		if value, ok := values[q.Facet.Name]; ok {
			return envelope.Of(value), nil
		}
		return envelope.Reading{}, parts.ErrCannotRecheck
	})}})
	ended := task.Task{Outcome: &task.Outcome{Kind: task.Succeeded}}
	for _, name := range []string{"doc", "probe"} {
		ended.Envelope = append(ended.Envelope, envelope.Facet{Kind: envelope.Key, Name: name, Baseline: envelope.Of("1")})
	}
	ended = Judge(t.Context(), host, ended, parts.AtDelivery).Task
	reread := func(from task.Task) envelope.Verdict { return *Reread(t.Context(), host, from, time.Now()).Verdict }

	values["probe"] = "1"
	undone := reread(ended)
	assert.Equal(t, envelope.Applicable, undone.Class)
	assert.True(t, undone.AsOf.After(ended.Verdict.AsOf))

	values = map[string]string{"doc": "3"}
	partly := reread(ended)
	assert.ElementsMatch(t, []string{`session key doc changed from "1" to "3"`, `session key probe changed from "1" to "2"`}, partly.Reasons)
	assert.Equal(t, []string{"session key probe"}, partly.NotRechecked)
	assert.Equal(t, ended.Verdict.AsOf, partly.AsOf)

	applied := ended
	applied.Apply = &task.Apply{State: task.ApplyApplied}
	assert.Equal(t, *ended.Verdict, reread(applied))

	classifier := &countingClassifier{}
	values["probe"], host.Classifier, ended.Contract.Kind = "1", classifier, "edit"
	ended = Judge(t.Context(), host, ended, parts.AtDelivery).Task
	assert.Equal(t, envelope.Applicable, reread(ended).Class)
	assert.Equal(t, 1, classifier.calls, "nothing is new to it")
}
