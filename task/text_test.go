package task_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

func TestANoticeSaysBrieflyWhyTheJobRan(t *testing.T) {
	ended := task.Task{Spec: task.Spec{ID: "a", Title: "make", Why: "does it\nbuild?"}, Outcome: &task.Outcome{Kind: task.Succeeded}, Tail: "yes"}
	require.Equal(t, "succeeded: make\nWhy: does it build?\n\nyes\n\ntask a", ended.NoticeText(true))
	ended.Why = strings.Repeat("é", 1000)
	require.Contains(t, ended.NoticeText(true), "\nWhy: "+strings.Repeat("é", 120)+"…\n\nyes")
}

func TestAnAcceptedResultNoLongerAsksForADecision(t *testing.T) {
	reasons := []string{"a.go changed"}
	accepted := task.Task{Verdict: &envelope.Verdict{Class: envelope.Advisory, Reasons: reasons}, Apply: &task.Apply{State: task.ApplyApplied, Accepted: reasons}}
	require.Equal(t, []string{"Accepted, although:", "- a.go changed", "Applied."}, accepted.Status())
}
