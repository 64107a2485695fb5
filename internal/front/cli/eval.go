package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/front/eval"
	"github.com/rouse/rouse/internal/front/taskflag"
	"github.com/rouse/rouse/task"
)

func (a *app) eval() *cobra.Command {
	timeout := task.Duration(2 * time.Minute)
	command := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Score a contract against scenarios",
		Long: `Play each scenario through the real workflow: set up, dispatch, change the state,
and compare the verdict with the one expected. Print false applies, false
discards and needless advisories by type of change, and exit 1 on any miss.

It uses your kinds and classifiers, in a throwaway home and directory. Nobody is
notified or woken. A file's shell lines run as you, so read it first.

  scenarios:
    - name: switch documents
      setup: [set: {doc: a.md}]
      run: {depends: doc}
      change: [set: {doc: b.md}]
      expect: advisory

docs/product/eval.md has the whole format.`,
		Example: "  starter eval examples/eval/*.yaml",
		Args:    needs(cobra.MinimumNArgs(1), "give a YAML file of scenarios"),
		RunE: func(cmd *cobra.Command, files []string) error {
			if timeout == 0 {
				return task.Refuse(errors.New("--timeout must be above zero"))
			}
			suites, err := eval.Load(files)
			if err != nil {
				return task.Refuse(err)
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			results, err := eval.Run(ctx, suites, eval.Options{Env: a.env, Timeout: timeout.Std(), Progress: func(s eval.Scenario) {
				a.statusLine(fmt.Sprintf("%s %s", s.Place, s.Name))
			}})
			a.statusLine("")
			if ctx.Err() != nil {
				a.remark("Interrupted.")
				return exitCancelled
			}
			if err != nil {
				return err
			}
			report := eval.Score(results)
			if err := emit(a, report, func(r eval.Report) { r.Print(a.stdout) }); err != nil || report.Misses == 0 {
				return err
			}
			return exitNo
		},
	}
	command.Flags().Var(taskflag.Duration(&timeout), "timeout", "give up on a scenario after this long")
	return command
}
