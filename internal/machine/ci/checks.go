package ci

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// state is how far a check has got, in the words of the report.
type state string

const (
	failed     state = "failed"
	cancelled  state = "cancelled"
	unapproved state = "waiting for approval"
	unreported state = "required and never reported"
	running    state = "still running"
	passed     state = "passed"
	skipped    state = "skipped"
)

// progress is the state of a run or a check run, as GitHub gives it.
type progress struct{ Status, Conclusion string }

func (p progress) state() state {
	switch {
	case p.Status == "waiting" || p.Status == "action_required" || p.Conclusion == "action_required":
		return unapproved
	case p.Status != "completed":
		return running
	case p.Conclusion == "success" || p.Conclusion == "neutral":
		return passed
	case p.Conclusion == "skipped":
		return skipped
	case p.Conclusion == "cancelled" || p.Conclusion == "stale":
		return cancelled
	}
	return failed
}

// check is a job of GitHub Actions, a run that its jobs do not account for, or another service's result.
type check struct {
	name  string
	state state
	url   string
	// said is what GitHub itself has on the result.
	said string
	// job is the API's path of a job of GitHub Actions, and isActions is set for a run too.
	job       string
	isActions bool
}

type checks []check

func (c checks) in(s state) checks {
	return slices.DeleteFunc(slices.Clone(c), func(one check) bool { return one.state != s })
}

func (c checks) any(states ...state) bool {
	return slices.ContainsFunc(c, func(one check) bool { return slices.Contains(states, one.state) })
}

type workflowRun struct {
	progress
	ID          int64
	Name, Event string
	Branch      string    `json:"head_branch"`
	Workflow    int64     `json:"workflow_id"`
	Suite       int64     `json:"check_suite_id"`
	StartedAt   time.Time `json:"run_started_at"`
	URL         string    `json:"html_url"`
}

type checkRun struct {
	progress
	ID          int64
	Name        string
	URL         string    `json:"html_url"`
	CompletedAt time.Time `json:"completed_at"`
	App         struct{ Slug string }
	Suite       struct{ ID int64 } `json:"check_suite"`
	Output      struct{ Title, Summary string }
}

type commitStatus struct {
	Context, State, Description string
	URL                         string `json:"target_url"`
}

// newestOf keeps the newest item of each key. One that was skipped replaces none, since it tested nothing.
func newestOf[Item interface{ state() state }](items []Item, identify func(Item) (id int64, key string)) (kept []Item) {
	slices.SortFunc(items, func(a, b Item) int {
		first, _ := identify(a)
		second, _ := identify(b)
		return cmp.Compare(first, second)
	})
	at := map[string]int{}
	for _, item := range items {
		_, key := identify(item)
		if i, seen := at[key]; !seen {
			at[key], kept = len(kept), append(kept, item)
		} else if item.state() != skipped {
			kept[i] = item
		}
	}
	return kept
}

// checksOf returns all that one repository has on a commit.
func (g *github) checksOf(ctx context.Context, repo, commit string) (all checks, err error) {
	// The runs are read first, so that a run that has ended is never seen with its jobs unfinished.
	allRuns, err := list[workflowRun](ctx, g, "repos/"+repo+"/actions/runs?head_sha="+commit+"&")
	if err != nil {
		return nil, err
	}
	checkRuns, err := list[checkRun](ctx, g, "repos/"+repo+"/commits/"+commit+"/check-runs?")
	if err != nil {
		return nil, err
	}
	statuses, err := list[commitStatus](ctx, g, "repos/"+repo+"/commits/"+commit+"/status?")
	if err != nil {
		return nil, err
	}
	runs := newestOf(allRuns, func(r workflowRun) (int64, string) { return r.ID, fmt.Sprintln(r.Workflow, r.Event, r.Branch) })
	runOf := func(c checkRun, among []workflowRun) int {
		return slices.IndexFunc(among, func(r workflowRun) bool { return r.Suite == c.Suite.ID })
	}
	checkRuns = slices.DeleteFunc(checkRuns, func(c checkRun) bool {
		i := runOf(c, runs)
		if i < 0 {
			return runOf(c, allRuns) >= 0
		}
		// While a run is tried again, the jobs that it has not reached keep their old results.
		return runs[i].state() == running && c.state() != running && c.CompletedAt.Before(runs[i].StartedAt)
	})
	accounted := make([]bool, len(runs))
	for _, c := range newestOf(checkRuns, func(c checkRun) (int64, string) { return c.ID, fmt.Sprintln(c.App.Slug, runOf(c, runs), c.Name) }) {
		one := check{name: c.Name, state: c.state(), url: c.URL, said: cmp.Or(c.Output.Title, c.Output.Summary, c.Conclusion)}
		if one.isActions = c.App.Slug == "github-actions"; one.isActions {
			one.job = fmt.Sprintf("repos/%s/actions/jobs/%d", repo, c.ID)
		}
		if i := runOf(c, runs); i >= 0 && runs[i].state() == one.state {
			accounted[i] = true
		}
		all = append(all, one)
	}
	for i, r := range runs {
		// A run may be between two jobs, or may have been stopped before it had any.
		if !accounted[i] {
			all = append(all, check{name: "workflow " + r.Name, state: r.state(), url: r.URL, said: r.Conclusion, isActions: true})
		}
	}
	for _, s := range statuses {
		result := cmp.Or(map[string]state{"success": passed, "pending": running}[s.State], failed)
		all = append(all, check{name: s.Context, state: result, url: s.URL, said: cmp.Or(s.Description, s.State)})
	}
	return all, nil
}

type pullRequest struct {
	Number int
	Head   struct{ Sha string }
	Base   struct{ Ref string }
	// Mergeable is nil until GitHub has tried the merge.
	Mergeable *bool
}

// pullsOf returns the open pull requests in a repository whose head is OWNER:BRANCH.
func (g *github) pullsOf(ctx context.Context, repo, head string) (pulls []pullRequest, err error) {
	_, err = g.find(ctx, "repos/"+repo+"/pulls?state=open&head="+url.QueryEscape(head), &pulls)
	for i := 0; i < len(pulls) && err == nil; i++ {
		// The list does not say whether one can be merged.
		_, err = g.find(ctx, fmt.Sprintf("repos/%s/pulls/%d", repo, pulls[i].Number), &pulls[i])
	}
	return pulls, err
}

type branchInfo struct {
	Commit     struct{ Sha string }
	Protection struct {
		Required struct{ Contexts []string } `json:"required_status_checks"`
	}
}

func (g *github) branchOf(ctx context.Context, repo, name string) (branch branchInfo, err error) {
	_, err = g.find(ctx, "repos/"+repo+"/branches/"+escapeBranch(name), &branch)
	return branch, err
}

// requiredBy returns the names of the checks that a branch's protection and rulesets ask for.
func (g *github) requiredBy(ctx context.Context, repo, name string) ([]string, error) {
	branch, err := g.branchOf(ctx, repo, name)
	if err != nil {
		return nil, err
	}
	var rules []struct {
		Parameters struct {
			Required []struct{ Context string } `json:"required_status_checks"`
		}
	}
	// A private repository on the free plan has no rulesets, and says so with a 403.
	if _, err := g.find(ctx, "repos/"+repo+"/rules/branches/"+escapeBranch(name)+"?per_page=100", &rules); err != nil && statusOf(err) != http.StatusForbidden {
		return nil, err
	}
	names := branch.Protection.Required.Contexts
	for _, rule := range rules {
		for _, required := range rule.Parameters.Required {
			names = append(names, required.Context)
		}
	}
	return names, nil
}

func escapeBranch(name string) string { return strings.ReplaceAll(url.PathEscape(name), "%2F", "/") }
