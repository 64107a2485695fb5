package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// terminal returns the width of w, if it is a terminal that understands escapes.
func (a *app) terminal(w io.Writer) (width int, ok bool) {
	file, isFile := w.(*os.File)
	if !isFile || a.env.Get("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil && width > 0
}

// paint colours a line by how its task went.
func (a *app) paint(t task.Task, line string) string {
	if _, ok := a.terminal(a.stdout); !ok || a.env.Get("NO_COLOR") != "" || t.Verdict == nil {
		return line
	}
	var style ansi.Style
	switch {
	case t.Verdict.Class == envelope.Discard:
		style = style.Faint()
	case t.Outcome.Kind != task.Succeeded:
		style = style.ForegroundColor(ansi.Red)
	case t.Verdict.Class == envelope.Advisory:
		style = style.ForegroundColor(ansi.Yellow)
	default:
		style = style.ForegroundColor(ansi.Green)
	}
	return style.Styled(line)
}

func (a *app) printTask(t task.Task) {
	headline, rest, _ := strings.Cut(t.Account(), "\n")
	fmt.Fprintln(a.stdout, a.paint(t, headline))
	fmt.Fprintln(a.stdout, rest)
}

func (a *app) printTasks(tasks []task.Task) {
	for i, t := range tasks {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		a.printTask(t)
	}
}

func (a *app) printTable(tasks []task.Task) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tAGE\tSTATE\tOUTCOME\tVERDICT\tTITLE")
	for _, t := range tasks {
		outcome, verdict := "-", "-"
		if t.Outcome != nil {
			outcome = t.Outcome.String()
		}
		if t.Verdict != nil {
			verdict = string(t.Verdict.Class)
		}
		if t.AwaitsDecision() {
			verdict += ", waiting"
		} else if t.Apply != nil && t.Apply.State == task.ApplyApplied {
			verdict += ", applied"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, age(t.CreatedAt), t.State, outcome, verdict, t.Title)
	}
	_ = table.Flush()
	// Colour comes after the layout, which would count its codes as letters.
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	for i, t := range tasks {
		lines[i+1] = a.paint(t, lines[i+1])
	}
	fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
}

func age(since time.Time) string {
	const day = 24 * time.Hour
	switch elapsed := max(0, time.Since(since)); {
	case elapsed < time.Minute:
		return fmt.Sprintf("%ds", elapsed/time.Second)
	case elapsed < time.Hour:
		return fmt.Sprintf("%dm", elapsed/time.Minute)
	case elapsed < 2*day:
		return fmt.Sprintf("%dh", elapsed/time.Hour)
	default:
		return fmt.Sprintf("%dd", elapsed/day)
	}
}
