package client

import (
	"os"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/task"
)

// standBy starts the job's supervisor from this process, if the worker could not
// give the job what this process has. A worker that was started under `nice` or
// `ulimit` cannot undo that. The supervisor waits until the worker calls for the job.
func (c Client) standBy(staged home.TaskDir, spec task.Spec, stream *os.File) error {
	// With no worker known, this process is about to start one in its own likeness.
	worker, err := c.Home.Origin()
	if known := err == nil; !known || !spec.RunsHere() || spec.Adopted != nil || !inherit.Self().MustStartOwnJob(worker) {
		return nil
	}
	// A supervisor would keep this command's confinement, and might end with it.
	if c.inSandbox() {
		return nil
	}
	env, err := c.WorkerEnv()
	if err != nil {
		return err
	}
	keepDescriptorsToOurselves()
	launcher := supervisor.Launcher{Argv: []string{c.Install.Starter(), "supervise"}, Env: env}
	return launcher.StandBy(staged, c.Home.Task(spec.ID), stream)
}
