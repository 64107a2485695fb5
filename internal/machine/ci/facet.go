package ci

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// askLimit is how long a dispatch waits for gh to say what a run or a pull request is about.
const askLimit = 2 * time.Second

// Baseline reads the Pushed facet at dispatch.
func Baseline(ctx context.Context, spec task.Spec, env program.Env) (envelope.Reading, error) {
	c, words := commandOf(spec, env)
	push, code := spec.Contract.Push, envelope.CommitCI
	if push == "" {
		if push, code = c.subjectOf(ctx, words); push == "" {
			return envelope.Reading{}, task.ErrAbsent
		}
	} else if now, err := c.newest(ctx, push.Branch()); err == nil && now != push {
		return envelope.Reading{}, task.Refuse(fmt.Errorf("%s has had a newer push than %s: run `starter ci` to wait for that", push.Branch(), push.Short()))
	}
	return envelope.Reading{Digest: envelope.Digest(push), Covers: []envelope.Check{{Code: code, Subject: string(push)}}}, nil
}

// Reread reads the Pushed facet again. outcome is nil while the job runs.
func Reread(ctx context.Context, spec task.Spec, env program.Env, baseline envelope.Reading, outcome *task.Outcome) (envelope.Reading, error) {
	c, _ := commandOf(spec, env)
	before := envelope.Push(baseline.Digest)
	now, err := c.newest(ctx, before.Branch())
	if err == nil && !c.has(ctx, before.Commit()) {
		return envelope.Reading{}, fmt.Errorf("it is about %s, which this clone has not fetched", before.Short())
	}
	sawNewer := spec.Contract.Push != "" && outcome != nil && outcome.ExitCode != nil && *outcome.ExitCode == exitPushedAgain
	if sawNewer && (err != nil || now == before) {
		// The push came from another clone. To fetch it here would defeat the user's --force-with-lease.
		now, err = envelope.NewPush(before.Branch(), ""), nil
	}
	return envelope.Reading{Digest: envelope.Digest(now)}, err
}

// commandOf returns the last program of a job, and the clone that it runs in.
func commandOf(spec task.Spec, env program.Env) (Clone, []string) {
	all := cmdline.Read(spec.Argv, spec.Shell, spec.Dir).All()
	last := all[len(all)-1]
	return Clone{Dir: cmp.Or(last.Dir, spec.Dir), Env: env}, last.Words()
}

// subjectOf returns the push that a command such as `gh run watch 7` is about, or "" if this clone has none.
// Only GitHub's answer makes it certain.
func (c Clone) subjectOf(ctx context.Context, words []string) (envelope.Push, envelope.CheckCode) {
	operand, options := arguments(words)
	var about struct{ HeadBranch, HeadSha, HeadRefName, HeadRefOid string }
	if len(words) > 2 && words[0] == "gh" && operand != "" && !strings.ContainsAny(operand, "$`") {
		fields := map[string]string{"run": "headBranch,headSha", "pr": "headRefName,headRefOid"}[words[1]]
		limited, cancel := context.WithTimeout(ctx, askLimit)
		defer cancel()
		answer, _ := Clone{c.Dir, plainEnv(c.Env)}.run(limited, "gh", words[1], "view", operand, "--json="+fields, "--repo="+options["repo"])
		// With no answer, the checked-out branch is the best guess.
		_ = json.Unmarshal([]byte(answer), &about)
	}
	push, err := c.findPush(ctx, cmp.Or(about.HeadBranch, about.HeadRefName, options["branch"]))
	commit := cmp.Or(about.HeadSha, about.HeadRefOid)
	isForeign := commit != "" && !c.has(ctx, commit)
	switch {
	case err != nil, isForeign && options["repo"] != "":
		return "", ""
	case about.HeadSha != "", isForeign:
		// A pull request's head that the clone has may be the one before the last push, which the command will not stay on.
		return envelope.NewPush(push.Branch(), commit), envelope.CommitCI
	}
	return push, envelope.NewestPush
}

// arguments reads what follows the three words of `gh run watch`, `gh pr checks` or `glab ci status`.
func arguments(words []string) (operand string, options map[string]string) {
	short := map[string]string{"R": "repo", "b": "branch"}
	valued := []string{"repo", "branch", "i", "interval", "json", "q", "jq", "t", "template"}
	options = map[string]string{}
	for i := 3; i < len(words); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch name = cmp.Or(short[name], name); {
		case !strings.HasPrefix(words[i], "-"):
			operand = words[i]
		case hasValue:
			options[name] = value
		case slices.Contains(valued, name) && i+1 < len(words):
			i++
			options[name] = words[i]
		}
	}
	return operand, options
}
