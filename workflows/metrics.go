package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/activities"
)

func count(ctx workflow.Context, name string, tags map[string]string) {
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(name).Inc(1)
}

func (r *run) countVerdict(ctx workflow.Context) {
	count(ctx, activities.MetricOutcomes, map[string]string{"outcome": string(r.task.Outcome.Kind)})
	count(ctx, activities.MetricVerdicts, map[string]string{"class": string(r.task.Verdict.Class)})
}
