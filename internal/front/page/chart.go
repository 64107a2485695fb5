package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rouse/rouse/task"
)

const chartKinds = 6

// chart shows how many jobs failed, and the verdicts' rates, overall and for the most used kinds.
type chart struct {
	task.Tally
	Outcomes, Verdicts []share
	Kinds              []kindBar
}

type kindBar struct {
	Name        string
	Completions int
	Verdicts    []share
}

type share struct {
	Class, Name, Percent string
	Count                int
}

func chartOf(stats task.Stats, failed, cancelled int) chart {
	failed = min(failed, stats.Completions)
	cancelled = min(cancelled, stats.Completions-failed)
	c := chart{Tally: stats.Tally, Verdicts: verdictsOf(stats.Tally), Outcomes: []share{
		shareOf(stats.Tally, "applied", "did not fail", stats.Completions-failed-cancelled), shareOf(stats.Tally, "failed", "failed", failed),
	}}
	if cancelled > 0 {
		c.Outcomes = append(c.Outcomes, shareOf(stats.Tally, "overtaken", "cancelled", cancelled))
	}
	if len(stats.Kinds) < 2 {
		return c
	}
	slices.SortStableFunc(stats.Kinds, func(a, b task.KindStats) int { return b.Completions - a.Completions })
	for _, kind := range stats.Kinds[:min(len(stats.Kinds), chartKinds)] {
		c.Kinds = append(c.Kinds, kindBar{cmp.Or(kind.Kind, "no kind"), kind.Completions, verdictsOf(kind.Tally)})
	}
	return c
}

// verdictsOf uses no green, since the result of a job that failed may well be applicable.
func verdictsOf(t task.Tally) []share {
	return []share{shareOf(t, "running", "applicable", t.Applicable), shareOf(t, "waiting", "advisory", t.Advisory), shareOf(t, "overtaken", "overtaken", t.Discard)}
}

func shareOf(t task.Tally, class, name string, count int) share {
	return share{class, name, fmt.Sprintf("%.0f%%", 100*float64(count)/float64(max(t.Completions, 1))), count}
}
