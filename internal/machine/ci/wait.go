package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// The exit codes of a wait.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitNoResult    = 2
	exitPushedAgain = 3
)

// A wait looks at GitHub once in each interval, and counts its times in intervals.
const (
	// quiet is how long a result must stand, since one service may end before another has begun.
	quiet = 2
	// brief is the time for a cancelled run's successor to appear, for a log to be served, and for a rate limit that names none.
	brief = 6
	// long is the time for an expected check to appear, and for the other checks to end once one has failed.
	long = 18
	// outage is how long GitHub may fail to answer.
	outage = 90
)

func interval(env program.Env) (time.Duration, error) {
	poll := task.Duration(10 * time.Second)
	if text := env.Get("ROUSE_CI_INTERVAL"); text != "" && (poll.UnmarshalText([]byte(text)) != nil || poll <= 0) {
		return 0, fmt.Errorf("ROUSE_CI_INTERVAL is %.40q: give a time such as 30s, or unset it", text)
	}
	return poll.Std(), nil
}

var errPushedAgain = errors.New("the branch has had a newer push")

// wait is the wait for one push.
type wait struct {
	*github
	clone Clone
	push  envelope.Push
	// repos are the one that was pushed to and, if that is a fork, its parent, where a pull request's CI runs.
	repos []string
	// head is the branch's commit at the last look, and wasHead is set once that has been the awaited one.
	head    string
	wasHead bool
}

// sight is what one look at GitHub shows.
type sight struct {
	checks checks
	// conflict is the number of a pull request that cannot be merged, or 0.
	conflict int
	// mergeUnknown is set while GitHub has not tried to merge this commit into a pull request's base.
	mergeUnknown bool
}

// Wait is the job. It takes the arguments that follow JobArg, prints a report and returns the exit code.
// If it is stopped, as at its time-out, it still says how far CI had got.
func Wait(c Clone, args []string, out io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	w, err := newWait(ctx, c, args, out)
	if err != nil {
		fmt.Fprintln(out, "error:", err)
		return exitNoResult
	}
	fmt.Fprintf(out, "Waiting for the CI of %s on %s.\n", w.push.Short(), w.push.Branch())
	go func() {
		for sleep(ctx, time.Second) {
			if now, err := c.newest(ctx, w.push.Branch()); err == nil && now != w.push {
				end(errPushedAgain)
			}
		}
	}()
	seen, err := w.await(ctx)
	failures := w.explain(ctx, seen.checks.in(failed))
	if errors.Is(err, errPushedAgain) || errors.Is(context.Cause(ctx), errPushedAgain) {
		fmt.Fprintf(out, "%s has had a newer push, so this wait has ended.\n", w.push.Branch())
		return exitPushedAgain
	}
	problems := w.problems(ctx, seen, err)
	fmt.Fprintln(out, w.report(seen.checks, failures, problems))
	switch {
	case len(failures) > 0:
		return exitFailed
	case len(problems) > 0:
		return exitNoResult
	}
	return exitPassed
}

func newWait(ctx context.Context, c Clone, args []string, out io.Writer) (*wait, error) {
	if len(args) != 3 {
		return nil, errors.New("this is the job that `starter ci` starts: run that")
	}
	gh, notFound := c.Env.LookPath("gh", c.Dir)
	poll, err := interval(c.Env)
	g := &github{
		gh: gh, host: args[0], env: plainEnv(c.Env), interval: poll,
		say: sync.OnceFunc(func() { fmt.Fprintln(out, "GitHub is busy or out of reach, so the wait goes on.") }),
		logOptions: sync.OnceValue(func() []string {
			// A new gh refuses a coloured log without this option, and an old one refuses the option.
			const option = "--allow-escape-sequences"
			if help, _ := c.run(ctx, gh, "api", "--help"); strings.Contains(help, option) {
				return []string{option}
			}
			return nil
		}),
	}
	return &wait{github: g, clone: c, repos: []string{args[1]}, push: envelope.Push(args[2])}, errors.Join(notFound, err)
}

// await returns the last sight, once there is nothing more to wait for.
func (w *wait) await(ctx context.Context) (last sight, err error) {
	var repo struct {
		Name   string `json:"full_name"`
		Parent struct {
			Name string `json:"full_name"`
		}
	}
	if _, err := w.get(ctx, "repos/"+w.repos[0], &repo); err != nil {
		return last, err
	}
	// The remote's address may have the name from before a rename.
	w.repos = strings.Fields(cmp.Or(repo.Name, w.repos[0]) + " " + repo.Parent.Name)
	hasWorkflows := w.clone.has(ctx, w.push.Commit()+":.github/workflows")
	for unchanged, sinceFailure := 0, 0; ; unchanged++ {
		seen, err := w.look(ctx)
		if err != nil {
			return last, err
		}
		if !slices.Equal(seen.checks, last.checks) || seen.conflict != last.conflict {
			unchanged = 0
		}
		if last, sinceFailure = seen, sinceFailure+1; !seen.checks.any(failed) {
			sinceFailure = 0
		}
		if !seen.checks.any(running) && unchanged >= seen.patience(hasWorkflows) || sinceFailure > long {
			return seen, nil
		}
		if !sleep(ctx, w.interval) {
			return last, ctx.Err()
		}
	}
}

// patience is how long a sight with nothing running must stay the same to be the result.
func (s sight) patience(hasWorkflows bool) int {
	awaitsActions := hasWorkflows && !slices.ContainsFunc(s.checks, func(c check) bool { return c.isActions })
	switch {
	case s.checks.any(failed, unapproved) || s.conflict != 0:
		return quiet
	case s.checks.any(cancelled):
		return brief
	case s.checks.any(unreported) || !s.checks.any(passed) || s.mergeUnknown || awaitsActions:
		return long
	}
	return quiet
}

func (w *wait) look(ctx context.Context) (s sight, err error) {
	_, name, _ := strings.Cut(w.push.Branch(), "/")
	branch, err := w.branchOf(ctx, w.repos[0], name)
	if err != nil {
		return s, err
	}
	// Just after a push GitHub may still give the commit before it, which this clone usually has.
	head, before := branch.Commit.Sha, w.head
	w.head, w.wasHead = head, w.wasHead || head == w.push.Commit()
	if head != "" && head != w.push.Commit() && head == before && (w.wasHead || !w.clone.has(ctx, head)) {
		return s, errPushedAgain
	}
	for _, repo := range w.repos {
		more, err := w.checksOf(ctx, repo, w.push.Commit())
		if err != nil {
			return s, err
		}
		s.checks = append(s.checks, more...)
	}
	owner, _, _ := strings.Cut(w.repos[0], "/")
	// Pull requests matter only to the result, so they cost no calls while checks run.
	for i := 0; i < len(w.repos) && err == nil && (!s.checks.any(running) || s.checks.any(failed)); i++ {
		err = w.addPulls(ctx, &s, w.repos[i], owner+":"+name)
	}
	return s, err
}

// addPulls adds a conflict, and the checks that a pull request's base requires and that have not reported.
func (w *wait) addPulls(ctx context.Context, s *sight, repo, head string) error {
	pulls, err := w.pullsOf(ctx, repo, head)
	if err != nil {
		return err
	}
	for _, pull := range pulls {
		if pull.Head.Sha != w.push.Commit() || pull.Mergeable == nil {
			s.mergeUnknown = true
		} else if !*pull.Mergeable {
			s.conflict = pull.Number
		}
		required, err := w.requiredBy(ctx, repo, pull.Base.Ref)
		if err != nil {
			return err
		}
		for _, name := range required {
			if !slices.ContainsFunc(s.checks, func(c check) bool { return c.name == name }) {
				s.checks = append(s.checks, check{name: name, state: unreported})
			}
		}
	}
	return nil
}

// problems lists what keeps the commit from passing, apart from failed checks.
func (w *wait) problems(ctx context.Context, s sight, err error) (problems []string) {
	add := func(holds bool, format string, args ...any) {
		if holds {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	switch status := statusOf(err); {
	case err == nil:
	case ctx.Err() != nil:
		add(true, "the wait was stopped before CI had ended")
	case status == http.StatusUnauthorized:
		add(true, "GitHub refuses gh's login: %v. Run `gh auth login --hostname %s`", err, w.host)
	case status != 0:
		add(true, "gh's login cannot read the CI of %s: %v. See `gh auth status`", w.repos[0], err)
	default:
		add(true, "GitHub stayed out of reach, so the result is not known. Run `starter ci` again: %v", err)
	}
	add(s.conflict != 0, "pull request #%d has a conflict, and its CI does not start until that is resolved", s.conflict)
	if waiting := s.checks.in(unapproved); len(waiting) > 0 {
		add(true, "a run needs approval from a maintainer: %s", waiting[0].url)
	}
	if !s.checks.any(failed) {
		add(s.checks.any(cancelled), "a run was cancelled, and no other took its place")
		add(s.checks.any(unreported), "a required check has not reported")
		add(problems == nil && len(s.checks) == 0, "no checks appeared for this commit within %s", task.Duration(long*w.interval))
		add(problems == nil && !s.checks.any(passed), "every check was skipped, so nothing was tested")
	}
	return problems
}
