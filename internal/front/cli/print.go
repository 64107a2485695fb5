package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// emit prints a result as JSON, or else through text.
func emit[T any](a *app, result T, text func(T)) error {
	if !a.json {
		text(result)
		return nil
	}
	encoder := jsonTo(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// emitEach is emit for a command that was given some number of IDs. In JSON, one ID gives an object, and several an array.
func emitEach[T any](a *app, results []T, ids int, text func(T)) error {
	if ids == 1 {
		return emit(a, results[0], text)
	}
	return emit(a, results, func(results []T) {
		for i, result := range results {
			if i > 0 {
				fmt.Fprintln(a.stdout)
			}
			text(result)
		}
	})
}

// emitReply makes a call, and emits its reply.
func emitReply[Request, Reply any](ctx context.Context, a *app, endpoint api.Endpoint[Request, Reply], request Request, text func(Reply)) error {
	reply, err := endpoint.Call(ctx, a.worker, request)
	if err != nil {
		return err
	}
	return emit(a, reply, text)
}

func jsonTo(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func (a *app) remark(format string, args ...any) {
	fmt.Fprintln(a.stderr, a.named(fmt.Sprintf(format, args...)))
}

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
	case codeOfTask(t) != exitOK:
		style = style.ForegroundColor(ansi.Red)
	case t.Verdict.Class == envelope.Advisory:
		style = style.ForegroundColor(ansi.Yellow)
	default:
		style = style.ForegroundColor(ansi.Green)
	}
	return style.Styled(line)
}

func (a *app) printTask(t task.Task) { a.printAccount(t, t.Account()) }

func (a *app) printAccount(t task.Task, account string) {
	headline, rest, _ := strings.Cut(a.namedAbout(t.ID, account), "\n")
	fmt.Fprintln(a.stdout, a.paint(t, headline))
	fmt.Fprintln(a.stdout, rest)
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
