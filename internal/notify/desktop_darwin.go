package notify

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Present reports whether the caller sits at the Mac's own screen.
func (d Desktop) Present(context.Context) bool { return !d.Env.Has("SSH_CONNECTION") }

// Address tells one desktop from another. A Mac has one for each user.
func (Desktop) Address() string { return "" }

// Show implements Screen.
func (d Desktop) Show(ctx context.Context, m Message) error {
	// JSON is a JavaScript literal, so the text cannot become code.
	text, err := json.Marshal([]string{m.Title, m.Body})
	if err != nil {
		return err
	}
	script := fmt.Appendf(nil, `const [title, body] = %s;
const app = Application.currentApplication();
app.includeStandardAdditions = true;
app.displayNotification(body, {withTitle: title});`, text)
	_, err = program.Command{Argv: []string{"/usr/bin/osascript", "-l", "JavaScript", "-"}, Env: d.Env, Stdin: script}.Run(ctx)
	return err
}
