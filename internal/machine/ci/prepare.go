package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	// JobArg is the first argument by which starter becomes the job that waits.
	JobArg = "await-ci"
	// DefaultTimeout is how long GitHub lets one job run.
	DefaultTimeout = task.Duration(6 * time.Hour)

	kind = "ci-wait"
)

// Prepare makes a spec wait for the CI of the last push of a branch, by default the checked-out one.
// It returns what the caller should be told. It does not use the network.
func Prepare(ctx context.Context, spec *task.Spec, env program.Env, starter, branch string) (remarks []string, err error) {
	c := Clone{Dir: spec.Dir, Env: env}
	if len(spec.Argv) > 0 || spec.Shell || spec.On != "" {
		return nil, task.Refuse(errors.New("ci is the whole job, and runs here: drop argv, shell and on"))
	}
	if _, err := env.LookPath("gh", spec.Dir); err != nil {
		return nil, task.Refuse(errors.New("waiting for CI needs GitHub's CLI, and gh is not on PATH: install it from https://cli.github.com, then run `gh auth login`"))
	}
	if _, err := interval(env); err != nil {
		return nil, task.Refuse(err)
	}
	push, err := c.findPush(ctx, branch)
	if errors.Is(err, errNotPushed) {
		err = fmt.Errorf("%w: push it first. A shallow or single-branch clone keeps no record of a new branch: there, run `git remote set-branches --add origin BRANCH && git fetch origin`", err)
	}
	if err != nil {
		return nil, task.Refuse(err)
	}
	remote, _, _ := strings.Cut(push.Branch(), "/")
	host, repo, err := c.repositoryOf(ctx, remote)
	if err != nil {
		return nil, task.Refuse(err)
	}
	if !c.isLoggedIn(ctx, host) {
		return nil, task.Refuse(fmt.Errorf("gh is not logged in to %s: run `gh auth login --hostname %[1]s`. If that is not GitHub, give its own command to `starter run`, such as `glab ci status --live`", host))
	}
	spec.Argv = []string{starter, JobArg, host, repo, string(push)}
	spec.Title = cmp.Or(spec.Title, fmt.Sprintf("CI of %s on %s", push.Short(), push.Branch()))
	spec.Timeout = cmp.Or(spec.Timeout, DefaultTimeout)
	contract := &spec.Contract
	contract.Kind, contract.Push, contract.CI, contract.Check, contract.NoWorkspace = kind, push, true, true, true
	// The key makes a second wait for one commit, as after a re-run on GitHub, overtake the first.
	contract.Key = cmp.Or(contract.Key, fmt.Sprintf("ci-%.12s", push.Commit()))
	remarks = []string{fmt.Sprintf("It waits for the CI of %s on %s, in %s. A newer push ends the wait.", push.Short(), push.Branch(), repo)}
	if head, _ := c.run(ctx, "git", "rev-parse", "HEAD"); branch == "" && head != push.Commit() {
		remarks = append(remarks, fmt.Sprintf("HEAD is another commit, %.7s, which this result will not cover.", head))
	}
	return remarks, nil
}

// remoteAddress matches https://HOST/OWNER/REPO, ssh://git@HOST:22/OWNER/REPO and git@HOST:OWNER/REPO.git.
const remoteAddress = `^(\w+://)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+/|:/?|/)([\w.-]+/[\w.-]+?)(?:\.git)?/?$`

// repositoryOf returns the host and the OWNER/REPO that a remote pushes to.
func (c Clone) repositoryOf(ctx context.Context, remote string) (host, repo string, err error) {
	pushed, _ := c.run(ctx, "git", "remote", "get-url", "--push", "--", remote)
	// A push may be rerouted through a mirror or a proxy.
	configured, _ := c.run(ctx, "git", "config", "--get", "remote."+remote+".url")
	named := c.Env.Get("GH_REPO")
	if strings.Count(named, "/") == 1 {
		named = cmp.Or(c.Env.Get("GH_HOST"), "github.com") + "/" + named
	}
	for _, address := range []string{pushed, configured, "https://" + named} {
		found := regexp.MustCompile(remoteAddress).FindStringSubmatch(address)
		if found == nil {
			continue
		}
		scheme, host, repo := found[1], strings.ToLower(found[2]), found[3]
		if !strings.HasPrefix(scheme, "http") && host != "github.com" {
			// People with two accounts give GitHub an alias in their ssh config.
			settings, _ := c.run(ctx, "ssh", "-G", host)
			if name := regexp.MustCompile(`(?m)^hostname (\S+)`).FindStringSubmatch(settings); name != nil {
				host = name[1]
			}
		}
		if strings.HasSuffix(host, ".github.com") {
			host = "github.com"
		}
		return host, repo, nil
	}
	return "", "", fmt.Errorf("the remote %s names no repository on GitHub: set GH_REPO to OWNER/REPO, or give the command that waits for your CI to `starter run`", remote)
}

// isLoggedIn ignores a token for an enterprise host unless GH_HOST names this one, since gh would send it to any host.
func (c Clone) isLoggedIn(ctx context.Context, host string) bool {
	if !strings.EqualFold(c.Env.Get("GH_HOST"), host) {
		c.Env = c.Env.Filter(func(name string) bool { return !strings.HasSuffix(name, "_ENTERPRISE_TOKEN") })
	}
	_, err := c.run(ctx, "gh", "auth", "token", "--hostname", host)
	return err == nil
}
