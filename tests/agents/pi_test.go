//go:build outside && allagents

package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/tests/agentrig"
)

func TestPiReports(t *testing.T)          { testReporter(t, agents.Pi, "m") }
func TestPiHearsMidTurn(t *testing.T)     { testMidTurn(t, agents.Pi) }
func TestPiDiesOnWhatItRead(t *testing.T) { testDiesOnWhatItRead(t, agents.Pi) }
func TestPiHitsAUsageLimit(t *testing.T)  { testUsageLimit(t, agents.Pi) }

func TestPiWakesInItsWindow(t *testing.T) {
	t.Parallel()
	w := setUp(t, agents.Pi)
	window := w.Start()
	w.wakesIn(window, w.dispatch(window))
	w.reports(window)
	w.healthy()

	t.Log("/new leaves the conversation behind")
	cleared := w.dispatch(window)
	window.Type("/new", w.is(cleared, agents.Closed))
	resumable, missed := w.dispatch(window, "--resume"), w.dispatch(window)
	assert.NotEqual(t, cleared.Session, missed.Session)
	assert.NotEqual(t, envelope.Applicable, w.staysAsleep(cleared).Verdict.Class)

	window.Quit()
	w.answersInANotice(resumable)
	agentrig.Until(t, "the headless run ends", w.is(resumable, agents.Closed))
	w.toldOnceThatItIsClosed(missed)

	t.Log("a session that is opened again hears what it missed")
	window = w.Start("--continue")
	w.offers(window, missed)
}
