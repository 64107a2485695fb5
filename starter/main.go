// Command starter dispatches jobs to Rouse and reads their results. It is also
// the supervisor of each job, the agents' hook and the MCP server.
package main

import (
	"fmt"
	"os"

	"github.com/rouse/rouse/internal/front/cli"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/ci"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/supervisor"
)

func main() {
	// Rouse itself starts all but the last of these, so they build no command tree.
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == "supervise":
		supervisor.Main(args[1:], func(dir home.TaskDir) {
			if worker, err := client.New(os.Environ()); err == nil {
				worker.Home = dir.Home()
				worker.TellEnded(dir, func() bool { return supervisor.Dismissed(dir) })
			}
		})
	case len(args) == 1 && args[0] == "guard":
		if worker, err := client.New(os.Environ()); err == nil {
			worker.Guard(os.Stdin)
		}
	case len(args) > 0 && args[0] == ci.JobArg:
		os.Exit(ci.Wait(ci.Clone{Env: os.Environ()}, args[1:], os.Stdout))
	case len(args) > 0 && args[0] == client.BecomeWorkerArg:
		fmt.Fprintln(os.Stderr, client.BecomeWorker(args[1:]))
		os.Exit(1)
	default:
		os.Exit(cli.Main(args, os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
}
