// Package ci waits for the CI of a pushed commit on GitHub, and tells the gate when a branch has been pushed again.
package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// Clone is a git repository, as a caller sees it.
type Clone struct {
	Dir string
	Env program.Env
}

const remoteRefs = "refs/remotes/"

var errNotPushed = errors.New("git knows of no push")

func (c Clone) run(ctx context.Context, argv ...string) (string, error) {
	// A partial clone would otherwise fetch an object that it lacks.
	out, err := program.Command{Argv: argv, Dir: c.Dir, Env: c.Env.With("GIT_NO_LAZY_FETCH", "1")}.Run(ctx)
	return strings.TrimSpace(string(out.Stdout)), err
}

// has reports whether the clone has an object, such as a commit.
func (c Clone) has(ctx context.Context, object string) bool {
	_, err := c.run(ctx, "git", "cat-file", "-e", object)
	return err == nil
}

// newest returns the last push to a remote-tracking branch that the clone has made or fetched.
func (c Clone) newest(ctx context.Context, branch string) (envelope.Push, error) {
	commit, err := c.run(ctx, "git", "rev-parse", "--quiet", "--verify", remoteRefs+branch)
	if exit, ok := errors.AsType[*program.ExitError](err); ok && exit.Code == 1 {
		err = fmt.Errorf("the branch %s is gone", branch)
	}
	return envelope.NewPush(branch, commit), err
}

// findPush returns the last push of a branch, which may be named with or without its remote.
// With no name, that is a push of HEAD to any branch, or else the last push of the checked-out one.
// It does not ask for @{push}, which fails or names the wrong branch with no upstream, a detached HEAD or a fork.
func (c Clone) findPush(ctx context.Context, name string) (envelope.Push, error) {
	refs, err := c.run(ctx, "git", "for-each-ref", "--format=%(objectname) %(refname:lstrip=2) %(symref)", remoteRefs)
	if err != nil {
		return "", err
	}
	var head string
	if name == "" {
		head, _ = c.run(ctx, "git", "rev-parse", "--quiet", "--verify", "HEAD")
		name, _ = c.run(ctx, "git", "branch", "--show-current")
	}
	var best envelope.Push
	var bestRank []string
	for line := range strings.Lines(refs) {
		fields := strings.Fields(line)
		commit, branch := fields[0], fields[1]
		_, short, _ := strings.Cut(branch, "/")
		named := name == branch || name == short
		if isSymbolic := len(fields) > 2; isSymbolic || !named && commit != head {
			continue
		}
		when, pushed := c.pushedAt(ctx, branch)
		rank := []string{fmt.Sprint(pushed && commit == head), fmt.Sprint(named), when, fmt.Sprint(path.Dir(branch) == "origin")}
		if (named || pushed) && slices.Compare(rank, bestRank) > 0 {
			best, bestRank = envelope.NewPush(branch, commit), rank
		}
	}
	if best == "" {
		return "", fmt.Errorf("%w of %s", errNotPushed, cmp.Or(name, "HEAD"))
	}
	return best, nil
}

// pushedAt returns the time in seconds at which a push last moved a branch, unless a fetch has moved it since.
func (c Clone) pushedAt(ctx context.Context, branch string) (when string, pushed bool) {
	entry, _ := c.run(ctx, "git", "log", "--walk-reflogs", "-1", "--no-show-signature", "--date=unix", "--format=%gs %gd", remoteRefs+branch, "--")
	if !strings.HasPrefix(entry, "update by push ") {
		return "", false
	}
	return entry[strings.LastIndexByte(entry, '{'):], true
}
