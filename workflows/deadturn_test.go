package workflows_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/workflows"
)

func TestAWakeWhoseTurnsKeepDyingIsGivenUpAfterFiveHours(t *testing.T) {
	s, wakes := newStory(t), 0
	began := s.Now()
	s.during = func(_ context.Context, part string) error {
		if part == "wake" {
			wakes++
			s.SignalWorkflow(string(workflows.SignalTurnEnded), workflows.TurnEnd{Failure: "rate_limit"})
		}
		return nil
	}
	ended := s.play(task.Delivery{Wake: true})
	require.Equal(t, task.WakeFailed, ended.Wake.State)
	require.False(t, ended.Waking())
	require.Equal(t, 9, wakes)
	require.Equal(t, []task.NoticeKind{task.NoticeResult, task.NoticeWakeFailed, task.NoticeWakeFailed}, s.kinds())
	require.InDelta(t, 5*time.Hour+15*time.Minute, s.Now().Sub(began), float64(time.Minute))
}

func TestAnAgentsAnswerFollowsTheReportThatWasAskedFor(t *testing.T) {
	s := newStory(t)
	s.during = func(_ context.Context, part string) error {
		if part == "wake" {
			s.SignalWorkflow(string(workflows.SignalTurnEnded), workflows.TurnEnd{Answer: "I have mended it."})
		}
		return nil
	}
	require.Regexp(t, `^.+\n\nI have mended it\.$`, s.play(task.Delivery{Wake: true, Report: true}).Report.Text)
	require.Contains(t, s.notices[len(s.notices)-1].Text, "I have mended it.")
}
