package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/task"
)

// steering is a command that acts on one task and prints it.
type steering struct {
	call func(context.Context, api.Doer, api.TaskRequest) (api.Steered, error)
	// after says what came of it, and returns the exit code.
	after func(api.Steered) (string, exitCode)
	// completes picks the tasks whose IDs a shell completes.
	completes task.Filter
	// several is set for a command that takes any number of IDs.
	several bool
}

func (a *app) steer(command *cobra.Command, s steering) *cobra.Command {
	command.RunE = func(cmd *cobra.Command, args []string) error {
		return a.steerEach(cmd.Context(), s, args)
	}
	if s.several {
		return a.onTasks(command, cobra.MinimumNArgs(1), s.completes)
	}
	return a.onTasks(command, cobra.ExactArgs(1), s.completes)
}

// steeredAtOnce bounds the calls of one command. Each cancel may wait out its job's grace.
const steeredAtOnce = 32

// steerEach acts on every task, also when one of them fails.
func (a *app) steerEach(ctx context.Context, s steering, ids []string) error {
	replies, failures := make([]api.Steered, len(ids)), make([]error, len(ids))
	var calls errgroup.Group
	calls.SetLimit(steeredAtOnce)
	for i, id := range ids {
		calls.Go(func() error {
			replies[i], failures[i] = s.call(ctx, a.worker, a.about(id))
			return nil
		})
	}
	_ = calls.Wait()
	failure := errors.Join(failures...)
	if failure != nil && len(ids) == 1 {
		return failure
	}
	steered := slices.DeleteFunc(replies, func(reply api.Steered) bool { return reply.ID == "" })
	if err := emitEach(a, steered, len(ids), func(s api.Steered) { a.printTask(s.Task) }); err != nil {
		return err
	}
	firstCode := exitOK
	for _, reply := range steered {
		remark, code := s.after(reply)
		firstCode = cmp.Or(firstCode, code)
		if remark != "" && len(ids) > 1 {
			a.remark("%s: %s", reply.ID, remark)
		} else if remark != "" {
			a.remark("%s", remark)
		}
	}
	return cmp.Or[error](failure, firstCode)
}

func (a *app) cancel() *cobra.Command {
	return a.steer(&cobra.Command{
		Use:   "cancel ID...",
		Short: "Stop a job and its whole process tree",
		Long: `Stop a job: SIGTERM to its whole process tree, and SIGKILL 5 seconds later.
Nothing is applied, woken or reported, but the notice still goes out. With several
IDs, --json prints an array.`,
		Example: "  starter cancel k3f9\n  starter cancel k3f9 a81c",
	}, steering{
		several:   true,
		completes: task.Filter{Open: true},
		call:      api.Cancel.Call,
		after: func(s api.Steered) (string, exitCode) {
			switch {
			case s.ApplyRan() && (s.Unchanged || s.Apply.Failures == 0):
				return "Too late: its apply had already begun.", exitNo
			case s.Unchanged || s.Outcome.Kind != task.Cancelled:
				return "The job had already ended.", exitOK
			}
			return "", exitOK
		},
	})
}

func (a *app) accept() *cobra.Command {
	var seen []string
	var anyProbe bool
	command := a.steer(&cobra.Command{
		Use:   "accept ID",
		Short: "Apply a result that waits for your decision",
		Long: `Apply a held result in spite of the changes in the first notice that asked for a
decision, or try a failed apply again. If anything has changed since, even the
same file again, nothing is applied. show, inbox and accept then print a command
with --seen, which covers exactly what they printed. A discarded result cannot be
accepted.`,
		Example: "  starter accept k3f9\n  starter accept k3f9 --seen 5d41402abc",
	}, steering{
		completes: task.Filter{Waiting: true},
		call: func(ctx context.Context, worker api.Doer, r api.TaskRequest) (api.Steered, error) {
			request := api.AcceptRequest{TaskRequest: r, AnyProbe: anyProbe}
			if seen != nil {
				// An empty --seen covers nothing, and must not turn into the default.
				request.Changes = []envelope.ChangeID{}
			}
			for _, id := range seen {
				request.Changes = append(request.Changes, envelope.ChangeID(id))
			}
			return api.Accept.Call(ctx, worker, request)
		},
		after: afterAccept,
	})
	command.Flags().StringSliceVar(&seen, "seen", nil, "cover the changes with these `IDs`, and not the first notice's")
	command.Flags().BoolVar(&anyProbe, "any-probe", false, "also cover whatever the probes print now, for one that never prints the same twice")
	return command
}

func afterAccept(s api.Steered) (string, exitCode) {
	applied := s.Apply != nil && s.Apply.State == task.ApplyApplied
	switch {
	case applied && s.Unchanged:
		return "Nothing to do: it is already applied.", exitOK
	case applied:
		return "", exitOK
	case s.AwaitsDecision():
		return whyHeldAgain(s), exitNo
	case !s.Unchanged:
		return "Not applied.", exitNo
	}
	return "Nothing to accept: " + whyNoDecision(s.Task) + ".", exitNo
}

func whyHeldAgain(s api.Steered) string {
	_, refused := s.Verdict.Changes.Find(envelope.Conflict)
	switch {
	case refused:
		return "Not applied: the target refused it."
	case s.Apply.State == task.ApplyFailed && s.Apply.Accepted != nil:
		return "The apply failed. Mend the cause, and accept again with the command above."
	case s.Unchanged:
		return "Not applied: another try came first, and did not go through."
	}
	remark := "Not applied: there are changes that this accept did not cover. Look at them, and use the command above if they do not matter."
	if slices.ContainsFunc(s.Unannounced(), func(c envelope.Change) bool { return c.Kind == envelope.Probe }) {
		remark += " Add --any-probe if a probe never prints the same twice."
	}
	return remark
}

func whyNoDecision(t task.Task) string {
	switch {
	case t.Delivery.Apply == "":
		return "the task has no --apply"
	case t.Apply == nil:
		return "the job has not ended"
	case t.Apply.State == task.ApplySkipped:
		return "it cannot be applied, as " + t.Apply.Detail
	case t.Applying():
		return "it is being applied"
	case t.Standing() == task.Unapplied:
		return "its apply was cut short or cannot be tried again, so check the target, and use `starter rerun` if need be"
	}
	return fmt.Sprintf("it is already %s", t.Apply.State)
}

func (a *app) dismiss() *cobra.Command {
	return a.steer(&cobra.Command{
		Use:     "dismiss ID...",
		Short:   "Take a result out of the inbox without applying it",
		Example: "  starter dismiss k3f9\n  starter dismiss k3f9 a81c",
	}, steering{
		several:   true,
		completes: task.Filter{Inbox: true},
		call:      api.Dismiss.Call,
		after: func(s api.Steered) (string, exitCode) {
			switch {
			case s.Verdict == nil:
				return "Nothing to dismiss: the job has not ended. To stop it, use cancel.", exitNo
			case s.ApplyRan() && s.Apply.Accepted != nil:
				return "Not dismissed: it had already been accepted. It is marked as read.", exitNo
			case s.Unchanged:
				return "Marked as read. There was nothing to decide: " + whyNoDecision(s.Task) + ".", exitOK
			}
			return "", exitOK
		},
	})
}

func (a *app) redeliver() *cobra.Command {
	return a.steer(&cobra.Command{
		Use:   "redeliver ID",
		Short: "Judge a result again and send it again",
		Long: `Judge a result against the state as it is now, and send a new notice on every
channel. A wake that was not acknowledged, and a report that failed, are tried
again. The job does not run again, and nothing is applied.`,
		Example: "  starter redeliver k3f9",
	}, steering{
		call: func(ctx context.Context, _ api.Doer, r api.TaskRequest) (api.Steered, error) {
			return a.worker.Redeliver(ctx, r)
		},
		after: func(api.Steered) (string, exitCode) { return "A new notice is on its way.", exitOK },
	})
}
