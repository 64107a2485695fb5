package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// Miss is a way of being wrong. It is empty for a right answer.
type Miss string

// The misses. The first three are the gate's rates.
const (
	FalseApply       Miss = "false apply"       // applicable, though it no longer fitted
	FalseDiscard     Miss = "false discard"     // discarded, though it was still wanted
	NeedlessAdvisory Miss = "needless advisory" // held back, though it fitted
	MissedDiscard    Miss = "missed discard"    // advisory, though its reason was gone
	WrongReasons     Miss = "wrong reasons"
	WrongApply       Miss = "wrong apply state"
	FailedCheck      Miss = "failed check"
	Broken           Miss = "broken scenario" // a step failed, so there is no verdict
)

// Compare says how a verdict misses the right ones, if it does.
func Compare(got envelope.Class, right ...envelope.Class) Miss {
	switch {
	case slices.Contains(right, got):
		return ""
	case got == envelope.Applicable:
		return FalseApply
	case got == envelope.Discard:
		return FalseDiscard
	case slices.Contains(right, envelope.Applicable):
		return NeedlessAdvisory
	default:
		return MissedDiscard
	}
}

// Result is one task's completion, or a step or check that failed.
type Result struct {
	Place
	Scenario string            `json:"scenario"`
	Type     string            `json:"type"`
	Task     string            `json:"task,omitempty"`
	Expected *Expectation      `json:"expected,omitempty"`
	Verdict  *envelope.Verdict `json:"verdict,omitempty"`
	Apply    task.ApplyState   `json:"apply,omitempty"`
	Miss     Miss              `json:"miss,omitempty"`
	// Detail says what the miss was.
	Detail string `json:"detail,omitempty"`
}

func (e Expectation) judge(t task.Task) (Miss, string) {
	got := string(t.Verdict.Class)
	if len(t.Verdict.Reasons) > 0 {
		got += " (" + strings.Join(t.Verdict.Reasons, "; ") + ")"
	}
	if miss := Compare(t.Verdict.Class, e.Verdicts...); miss != "" {
		right := make([]string, len(e.Verdicts))
		for i, class := range e.Verdicts {
			right[i] = string(class)
		}
		return miss, fmt.Sprintf("expected %s, got %s", strings.Join(right, " or "), got)
	}
	for _, part := range e.Reasons {
		if !slices.ContainsFunc(t.Verdict.Reasons, func(reason string) bool { return strings.Contains(reason, part) }) {
			return WrongReasons, fmt.Sprintf("expected a reason with %q, got %s", part, got)
		}
	}
	if e.Apply != "" && t.Apply.State != e.Apply {
		return WrongApply, strings.TrimSuffix(fmt.Sprintf("expected %s, got %s: %s", e.Apply, t.Apply.State, t.Apply.Detail), ": ")
	}
	return "", ""
}

// Rate is a count, and the same per thousand completions.
type Rate struct {
	Count       int     `json:"count"`
	PerThousand float64 `json:"per_thousand"`
}

// Tally is the figures of one type of change, or of all.
type Tally struct {
	Type               string `json:"type,omitempty"`
	Completions        int    `json:"completions"`
	FalseApplies       Rate   `json:"false_applies"`
	FalseDiscards      Rate   `json:"false_discards"`
	NeedlessAdvisories Rate   `json:"needless_advisories"`
	OtherMisses        int    `json:"other_misses"`
}

func (t *Tally) add(r Result) {
	if r.Verdict != nil {
		t.Completions++
	}
	rates := map[Miss]*Rate{FalseApply: &t.FalseApplies, FalseDiscard: &t.FalseDiscards, NeedlessAdvisory: &t.NeedlessAdvisories}
	if rate, ok := rates[r.Miss]; ok {
		rate.Count++
	} else if r.Miss != "" {
		t.OtherMisses++
	}
	for _, rate := range rates {
		rate.PerThousand = 1000 * float64(rate.Count) / float64(max(1, t.Completions))
	}
}

// Report is the figures in all and by type of change, and every result.
type Report struct {
	Tally
	Misses  int      `json:"misses"`
	Types   []Tally  `json:"types"`
	Results []Result `json:"results"`
}

// Score counts results. Types keep the order in which they first appear.
func Score(results []Result) Report {
	report := Report{Results: results}
	index := map[string]int{}
	for _, r := range results {
		if _, known := index[r.Type]; !known {
			index[r.Type], report.Types = len(report.Types), append(report.Types, Tally{Type: r.Type})
		}
		report.Types[index[r.Type]].add(r)
		report.add(r)
		if r.Miss != "" {
			report.Misses++
		}
	}
	return report
}
