package eval

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// Print writes each miss, and then the figures.
func (r Report) Print(w io.Writer) {
	for _, result := range r.Results {
		name := result.Scenario
		if result.Task != "" && result.Task != mainTask {
			name += ", task " + result.Task
		}
		if result.Miss != "" {
			fmt.Fprintf(w, "%s: %s: %s: %s\n", result.Place, name, result.Miss, result.Detail)
		}
	}
	if r.Misses > 0 {
		fmt.Fprintln(w)
	}
	PrintTallies(w, "TYPE OF CHANGE", append(slices.Clone(r.Types), r.Tally))
}

// PrintTallies writes a table with a row for each tally.
func PrintTallies(w io.Writer, heading string, tallies []Tally) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\tCOMPLETIONS\tFALSE APPLIES\tFALSE DISCARDS\tNEEDLESS ADVISORIES\tOTHER MISSES\n", heading)
	for _, t := range tallies {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%d\n", cmp.Or(t.Type, "all"), t.Completions, t.FalseApplies, t.FalseDiscards, t.NeedlessAdvisories, t.OtherMisses)
	}
	_ = table.Flush()
}

func (r Rate) String() string {
	if r.Count == 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f per 1000 (%d)", r.PerThousand, r.Count)
}
