package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/doctor"
)

// diagnosis is all of doctor's findings.
type diagnosis struct {
	OK     bool           `json:"ok"`
	Checks []doctor.Check `json:"checks"`
}

func (a *app) doctor() *cobra.Command {
	var exam doctor.Exam
	command := &cobra.Command{
		Use:   "doctor [AGENT...]",
		Short: "Check the whole path with a throwaway task",
		Long: `Check the worker, the config, git and the gate, every channel, and the setup of
each agent named, or of all that are installed. It names the fix for each fault,
and exits 1 if there is one.

Each channel gets one test notice. Its job fails on purpose, so that channels
with "when: failure" get it too. No agent is woken.`,
		Example:   "  starter doctor\n  starter doctor claude --report",
		ValidArgs: agentNames(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if exam.Agents, err = parseAgents(args); err != nil {
				return err
			}
			exam.Worker, exam.Caller = a.worker, a.agent()
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			found := diagnosis{OK: true}
			exam.Run(ctx, func(check doctor.Check) {
				found.OK, found.Checks = found.OK && check.Status != doctor.Fault, append(found.Checks, check)
				if !a.json {
					a.printCheck(check)
				}
			})
			if ctx.Err() != nil {
				return exitCancelled
			}
			if err := emit(a, found, func(diagnosis) {}); err != nil || found.OK {
				return err
			}
			return exitNo
		},
	}
	command.Flags().BoolVar(&exam.Report, "report", false, "check the reporter too, which costs a model call")
	return command
}

func (a *app) printCheck(check doctor.Check) {
	const indent = "\n       "
	status := string(check.Status)
	if check.Status == doctor.Fault {
		status = strings.ToUpper(status)
	}
	text := check.Name + ": " + check.Detail
	if check.Fix != "" {
		text += "\n" + check.Fix
	}
	fmt.Fprintf(a.stdout, "%-5s  %s\n", status, strings.ReplaceAll(a.named(text), "\n", indent))
}
