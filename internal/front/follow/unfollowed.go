package follow

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	// unfollowed is a file in the home. It is there from a job that could not be followed until the next one that could.
	unfollowed = "unfollowed"
	problem    = "Claude Code put a job in the background and did not name its output file in backgroundOutputPath, so Rouse cannot follow its jobs"

	// Remedy is what a person can do about the Problem.
	Remedy = "Update Rouse and Claude Code, or set `follow: false` in the config. Jobs from `starter run` and the run tool are not affected."
)

// Problem says why Claude Code's last background job could not be followed, or returns "".
func Problem(worker client.Client) string {
	if _, err := os.Stat(worker.Home.Path(unfollowed)); err != nil {
		return ""
	}
	if on, _ := isOn(worker.Env); !on {
		return ""
	}
	return problem
}

func forgetProblem(worker client.Client) { _ = os.Remove(worker.Home.Path(unfollowed)) }

// tellOnce tells the person by a task that fails, since that reaches every channel and waits in the inbox.
func tellOnce(ctx context.Context, worker client.Client) error {
	if err := worker.Home.Ensure(); err != nil {
		return err
	}
	mark, err := os.OpenFile(worker.Home.Path(unfollowed), os.O_CREATE|os.O_EXCL, home.FileMode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer mark.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The news is the person's, so it belongs to no session.
	worker.Env = worker.Env.With("ROUSE_SESSION", "")
	_, err = worker.Dispatch(ctx, client.Ask{NoWake: true, Spec: task.Spec{
		Title: "following Claude Code's background jobs", Dir: "/", Contract: task.Contract{Kind: task.DoctorKind, NoWorkspace: true},
		Argv: []string{"/bin/sh", "-c", `printf '%s\n' "$@"; exit 1`, "sh", "error: " + problem + ".", Remedy},
	}})
	if err != nil {
		forgetProblem(worker)
	}
	return err
}
