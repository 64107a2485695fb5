package agents

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// codex is woken by its own `codex queue` command.
type codex struct{}

func (codex) traits() traits {
	return traits{
		title: "Codex", mcpClient: "codex-mcp-client", noSessionFix: "Update Codex.",
		markers: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
	}
}

func (codex) detect(env program.Env) (Caller, bool) {
	c := Caller{Agent: Codex, Session: task.SessionID(env.Get("CODEX_THREAD_ID"))}
	return c, c.Session != ""
}

func (codex) route(c Caller, env program.Env) Route {
	if _, err := env.LookPath("codex", "/"); err != nil {
		return c.noRoute("`codex` is not on the PATH of this command. Add it there.")
	}
	return Route{Live: true, Text: "Codex will be woken in this thread, through its message queue."}
}

// status asks whether anyone holds the thread's writer lock; `codex queue`
// succeeds either way. Codex lets go thread_unload_delay_secs after /new or
// after its window closes, and until then would run a wake unwatched.
func (codex) status(_ context.Context, c Caller, env program.Env) Status {
	dir := filepath.Join(Codex.ConfigDir(env), "thread-writer-locks")
	if !filepath.IsAbs(dir) {
		return Unknown
	}
	locks, err := os.OpenRoot(dir)
	if err != nil {
		return Unknown
	}
	defer locks.Close()
	lock, err := locks.Open(string(c.Session) + ".lock")
	if err == nil {
		defer lock.Close()
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	}
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return Closed
	case errors.Is(err, syscall.EWOULDBLOCK):
		return Open
	}
	return Unknown
}

func (codex) send(ctx context.Context, c Caller, env program.Env, text string) error {
	argv := []string{"codex", "queue", "--thread=" + string(c.Session), "--message=" + text}
	_, err := run(ctx, program.Command{Argv: argv, Dir: "/", Env: Scrub(env)})
	// Exit 2 is a usage error.
	if exit, ok := errors.AsType[*program.ExitError](err); ok && exit.Code == 2 {
		return task.Permanent(errors.New("this Codex has no `queue` command: update it"))
	}
	return err
}

func (codex) resume(_ context.Context, c Caller, env program.Env, text string) (program.Command, error) {
	return program.Command{
		Argv: []string{"codex", "exec", "resume", "--skip-git-repo-check", "--", string(c.Session), "-"}, Env: env, Stdin: []byte(text),
	}, nil
}
