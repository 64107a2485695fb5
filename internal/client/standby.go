package client

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/inherit"
	"github.com/rouse/rouse/internal/install"
	"github.com/rouse/rouse/task"
)

// standBy starts the job's supervisor from this process, if the worker could not
// give the job what this process has. A worker that was started under `nice` or
// `ulimit` cannot undo that. The supervisor waits until the worker calls for the job.
func (c Client) standBy(staged home.TaskDir, spec task.Spec) error {
	// With no worker known, this process is about to start one in its own likeness.
	worker, err := c.Home.Origin()
	if known := err == nil; !known || !spec.RunsHere() || spec.Adopted != nil || !inherit.Self().MustStartOwnJob(worker) {
		return nil
	}
	// A supervisor would keep this command's confinement, and might end with it.
	if c.inSandbox() {
		return nil
	}
	if err := syscall.Mkfifo(staged.Path(home.StandbyFIFO), uint32(home.FileMode)); err != nil {
		return fmt.Errorf("create %s: %w", staged.Path(home.StandbyFIFO), err)
	}
	fifo, err := os.OpenFile(staged.Path(home.StandbyFIFO), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer fifo.Close()
	config, err := home.FindConfig(c.Env)
	if err != nil {
		return err
	}
	keepDescriptorsToOurselves()
	// The shell leaves at once, so the supervisor is no descendant of this process.
	// An agent that ends a command with all its descendants would end the job too.
	cmd := exec.Command("/bin/sh", "-c", `"$@" &`, "sh", c.Install.Starter(), "supervise", "--standby", c.Home.Task(spec.ID).Path())
	cmd.Env = install.WorkerEnv(c.Env).With("ROUSE_HOME", string(c.Home)).With("ROUSE_CONFIG", config).With("GOMAXPROCS", "1")
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", []*os.File{fifo}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("start the job's supervisor: %w", err)
	}
	return nil
}
