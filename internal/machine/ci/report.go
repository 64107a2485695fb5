package ci

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// The report and the two lines that may come before it fit in a tail, so that a notice has all of it.
	reportLines = terminal.MaxLines - 2
	reportBytes = terminal.MaxBytes - 400

	maxNameBytes  = 50
	maxNamesBytes = 120
	maxLineBytes  = 260
	// minExcerpt is the fewest lines that are worth showing of a log.
	minExcerpt = 3
)

// report words the result. Each failed job's cause comes first for room, and excerpts of the logs get what is left.
func (w *wait) report(all checks, failures []failure, problems []string) string {
	m := w.masker()
	var closing, totals []string
	for _, s := range []state{failed, cancelled, unapproved, unreported, running, passed, skipped} {
		var names []string
		for _, c := range all.in(s) {
			names = append(names, c.name)
		}
		if len(names) > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", len(names), s))
		}
		if s == failed {
			names = names[len(failures):]
		}
		if len(names) > 0 && s != skipped {
			closing = append(closing, terminal.Line(m.Clean(fmt.Sprintf("[%s] %s", s, strings.Join(names, ", "))), maxNamesBytes))
		}
	}
	for _, problem := range problems {
		closing = append(closing, terminal.Line(m.Clean("error: "+problem), maxLineBytes))
	}
	if totals != nil {
		closing = append(closing, fmt.Sprintf("Checks of %s: %s", w.push.Short(), strings.Join(totals, ", ")))
	}
	groups := byCause(failures)
	causes, whole := causeLines(groups, reportLines-len(closing), reportBytes-size(closing))
	if path := w.clone.Env.Get("ROUSE_RESULT"); path != "" && !slices.Equal(causes, whole) {
		// `starter show` prints this file, so the causes that were cut can still be read.
		_ = os.WriteFile(path, []byte(strings.Join(whole, "\n")), 0o600)
	}
	closing = append(causes, closing...)
	var excerpts []string
	for i, f := range groups {
		left := len(groups) - i
		lines, room := (reportLines-len(closing)-len(excerpts))/left, (reportBytes-size(closing)-size(excerpts))/left
		excerpts = append(excerpts, f.excerpt(m, lines, room)...)
	}
	return strings.Join(append(excerpts, closing...), "\n")
}

// byCause makes one failure of those with the same cause, as the jobs of a matrix often have.
func byCause(failures []failure) (groups []failure) {
	for _, f := range failures {
		f.name = terminal.Line(f.name, maxNameBytes)
		if i := slices.IndexFunc(groups, func(g failure) bool { return g.Line == f.Line }); i >= 0 {
			groups[i].name += ", " + f.name
		} else {
			groups = append(groups, f)
		}
	}
	return groups
}

// causeLines names each failure with its cause, within a number of lines and bytes, and also with no such limit.
func causeLines(groups []failure, lines, room int) (fitted, whole []string) {
	if len(groups) == 0 {
		return nil, nil
	}
	const label, separator = "error: ", " | "
	perLine := (len(groups) + lines - 1) / lines
	for i, f := range groups {
		room -= len(f.name + ": " + separator)
		if i%perLine == 0 {
			room -= len(label)
		}
	}
	for i, f := range groups {
		whole = append(whole, label+f.name+": "+terminal.Line(f.Line, maxLineBytes))
		cut := terminal.Line(f.Line, min(maxLineBytes, room/(len(groups)-i)))
		if room -= len(cut); i%perLine == 0 {
			fitted = append(fitted, label+f.name+": "+cut)
		} else {
			fitted[len(fitted)-1] += separator + f.name + ": " + cut
		}
	}
	return fitted, whole
}

// excerpt returns a heading with the job's address, and as much of its log as fits.
func (f failure) excerpt(m *secret.Masker, lines, room int) []string {
	heading := terminal.Line(fmt.Sprintf("== %s %s %s", terminal.Start(f.name, maxNameBytes), f.url, f.step), maxLineBytes)
	if room -= len(heading) + 2; room < 0 || lines < 1 {
		return nil
	}
	for ; f.Tail != "" && lines > minExcerpt && room > maxNameBytes; room = room * 4 / 5 {
		found, _ := cause.Find(strings.NewReader(f.Tail), int64(len(f.Tail)), m, room)
		if shown := strings.Split(found.Tail, "\n"); len(shown) < lines {
			return append([]string{heading}, shown...)
		}
	}
	return []string{heading}
}

func size(lines []string) int { return len(strings.Join(lines, "\n")) + 1 }
