package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/rouse/rouse/task"
)

func (r *run) planReport() {
	report := r.task.Report
	if !r.task.Delivery.Report || (report != nil && report.State == task.ReportDone) || r.stopReport != nil {
		return
	}
	r.edit().Report = &task.Report{State: task.ReportPending}
	if reason := r.whyNothingFollows(); reason != "" {
		r.edit().Report = &task.Report{State: task.ReportSkipped, Detail: reason}
	}
}

// startReport has the result put in plain words, in the background.
func (r *run) startReport(ctx workflow.Context) error {
	if r.stopReport != nil || r.task.Report == nil || r.task.Report.State != task.ReportPending {
		return nil
	}
	ctx, r.stopReport = workflow.WithCancel(ctx)
	r.inBackground(ctx, func(ctx workflow.Context) {
		report := r.report(ctx)
		r.edit().Report, r.stopReport, r.stepsDue = report, nil, true
	})
	return nil
}

func (r *run) report(ctx workflow.Context) *task.Report {
	if reason := r.whyNothingFollows(); reason != "" {
		return &task.Report{State: task.ReportSkipped, Detail: reason}
	}
	var text string
	err := reportStep.start(ctx, "", r.task).Get(ctx, &text)
	switch {
	case err == nil:
		r.news(task.NoticeReport)
		return &task.Report{State: task.ReportDone, Text: text}
	case ctx.Err() != nil:
		return &task.Report{State: task.ReportSkipped, Detail: r.task.Interrupted}
	default:
		r.news(task.NoticeReportFailed)
		return &task.Report{State: task.ReportFailed, Detail: cause(err)}
	}
}
