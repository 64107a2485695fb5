//go:build outside

package githubmock

import (
	"fmt"
	"strings"
	"time"
)

// Scene is what a repository has on one commit.
type Scene struct {
	Runs []Run
	// Apps are the check runs of other services, and Statuses their commit statuses.
	Apps, Statuses []Job
	// Pull is the branch's open pull request.
	Pull *Pull
	// Head is the branch's commit, if that is not the one that the bare repository has.
	Head string
}

// Run is a run of a workflow. Its State is a conclusion, or else a status such as "in_progress".
type Run struct {
	ID                 int
	Name, Event, State string
	// Retried says that its present attempt began after its ended jobs had ended.
	Retried bool
	Jobs    []Job
}

// Job is a job, another service's check run or a commit status.
type Job struct {
	ID                int
	Name, State, Says string
	Steps             []Step
}

// Step is a step of a job. Each takes a little over five seconds, and begins in the second in which the last one ended.
type Step struct {
	Name, Script, Output string
	// Fails makes it exit 1, which Ignored keeps from failing the job.
	Fails, Ignored bool
}

// Pull is a pull request into main.
type Pull struct {
	// Mergeable is true, false or nil.
	Mergeable any
	// Protected and Ruled are the checks that main's protection and its rulesets require.
	Protected, Ruled []string
}

type object = map[string]any

var start = time.Date(2026, 2, 18, 3, 59, 0, 0, time.UTC)

func progress(state string, fields object) object {
	fields["status"], fields["conclusion"] = "completed", state
	if state == "queued" || state == "in_progress" || state == "waiting" {
		fields["status"], fields["conclusion"] = state, nil
	}
	return fields
}

func (r Run) json(commit, branch string) object {
	began := start
	if r.Retried {
		began = start.Add(2 * time.Hour)
	}
	return progress(r.State, object{
		"id": r.ID, "name": r.Name, "event": r.Event, "workflow_id": len(r.Name), "check_suite_id": 1000 + r.ID, "head_sha": commit, "head_branch": branch,
		"run_started_at": began, "html_url": fmt.Sprintf("http://%s/runs/%d", Host, r.ID),
		"jobs_url": fmt.Sprintf("http://api.%s/repos/%s/actions/runs/%d/jobs", Host, Repo, r.ID),
	})
}

func (j Job) json(app string, suite int) object {
	steps := []object{}
	for i, s := range j.Steps {
		state := map[bool]string{true: "failure", false: "success"}[s.Fails && !s.Ignored]
		steps = append(steps, progress(state, object{
			"name": s.Name, "number": i + 1, "started_at": stepStart(i).Truncate(time.Second), "completed_at": stepStart(i + 1).Truncate(time.Second),
		}))
	}
	fields := progress(j.State, object{
		"id": j.ID, "name": j.Name, "app": object{"slug": app}, "check_suite": object{"id": suite}, "steps": steps,
		"output": object{"title": j.Says, "summary": nil}, "html_url": fmt.Sprintf("http://%s/job/%d", Host, j.ID), "completed_at": nil,
	})
	if fields["status"] == "completed" {
		fields["completed_at"] = start.Add(time.Hour)
	}
	return fields
}

func stepStart(i int) time.Time { return start.Add(time.Duration(i+1) * 5100 * time.Millisecond) }

// Log is the job's raw log, with a byte order mark, time stamps, colours, marks and the clean-up.
func (j Job) Log() []byte {
	log := []byte("\ufeff")
	write := func(at time.Time, text string) {
		stamp := at.Format("2006-01-02T15:04:05.0000000Z ")
		for line := range strings.Lines(text) {
			log = append(append(append(log, stamp...), strings.TrimSuffix(line, "\n")...), '\n')
		}
	}
	write(start, "Current runner version: '2.313.0'\n##[group]Operating System\nUbuntu\n##[endgroup]")
	for i, s := range j.Steps {
		write(stepStart(i), fmt.Sprintf("##[group]Run %s\n\x1b[36;1m%[1]s\x1b[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]", s.Script))
		write(stepStart(i).Add(time.Second), s.Output)
		if s.Fails {
			write(stepStart(i+1).Add(-time.Millisecond), "##[error]Process completed with exit code 1.")
		}
	}
	write(stepStart(len(j.Steps)), "Post job cleanup.\n[command]/usr/bin/git version\nfatal: No url found for submodule path 'x' in .gitmodules\nCleaning up orphan processes")
	return log
}

// Passing is a run whose one job has passed.
func Passing(id int) Run {
	return Run{ID: id, Name: "CI", Event: "push", State: "success", Jobs: []Job{{ID: 10 * id, Name: "test", State: "success"}}}
}

// Failing is a run in which a Go test of this name has failed.
func Failing(id int, test string) Run {
	return Run{ID: id, Name: "CI", Event: "push", State: "failure", Jobs: []Job{FailedJob(10*id, "test", GoFailure(test))}}
}

// FailedJob is a job whose second step has printed this, and failed.
func FailedJob(id int, name, output string) Job {
	return Job{ID: id, Name: name, State: "failure", Steps: []Step{
		{Name: "Check out", Script: "actions/checkout@v4", Output: "Syncing repository"},
		{Name: "Run the tests", Script: "make test", Output: output, Fails: true},
	}}
}

// GoFailure is what go test prints for one failed test.
func GoFailure(test string) string {
	return "--- FAIL: " + test + " (0.00s)\n    auth_test.go:14: got 401, want 200\nFAIL\nFAIL\texample.com/app\t0.004s\n"
}
