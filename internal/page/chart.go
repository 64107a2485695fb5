package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rouse/rouse/task"
)

const chartKinds = 6

// chart shows the verdicts' rates, overall and for the most used kinds.
type chart struct {
	bar
	Kinds []bar
}

type bar struct {
	Name string
	task.Tally
}

type share struct {
	Class, Name, Percent string
	Count                int
}

func chartOf(stats task.Stats) chart {
	c := chart{bar: bar{Tally: stats.Tally}}
	if len(stats.Kinds) < 2 {
		return c
	}
	slices.SortStableFunc(stats.Kinds, func(a, b task.KindStats) int { return b.Completions - a.Completions })
	for _, kind := range stats.Kinds[:min(len(stats.Kinds), chartKinds)] {
		c.Kinds = append(c.Kinds, bar{Name: cmp.Or(kind.Kind, "no kind"), Tally: kind.Tally})
	}
	return c
}

// Shares splits the bar by verdict.
func (b bar) Shares() []share {
	of := func(class, name string, count int) share {
		return share{class, name, fmt.Sprintf("%.0f%%", 100*float64(count)/float64(max(b.Completions, 1))), count}
	}
	return []share{of("fits", "applicable", b.Applicable), of("waiting", "advisory", b.Advisory), of("overtaken", "overtaken", b.Discard)}
}
