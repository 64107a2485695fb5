//go:build outside

package ci

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
	gh "github.com/rouse/rouse/tests/githubmock"
)

const (
	passes   = 0
	fails    = 1
	noResult = 2

	loginFails = "error: test: TestLogin: auth_test.go:14: got 401, want 200"
)

// ends pushes, waits for CI, and checks the exit code and words of the notice.
func (u user) ends(script gh.Script, code int, words ...string) task.Task {
	u.T.Helper()
	u.github.Play(script)
	u.push()
	done := u.Done(u.ci())
	notice := u.Notice(done.ID, task.NoticeResult).Text
	require.Equal(u.T, &code, done.Outcome.ExitCode, notice)
	assert.Equal(u.T, envelope.Applicable, done.Verdict.Class, notice)
	for _, want := range words {
		assert.Contains(u.T, notice, want)
	}
	return done
}

func plays(scenes ...gh.Scene) gh.Script { return gh.Script{Scene: looks(scenes...)} }

var failure = runs(gh.Failing(1, "TestLogin"))

func TestWhatCountsAsTheResult(t *testing.T) {
	vercel := gh.Scene{Statuses: []gh.Job{{Name: "vercel", State: "success"}}}
	cases{
		"a fresh push shows no checks, and the branch is at the commit before": func(u user) {
			before := u.push()
			u.ends(gh.Script{Scene: func(commit string, look int) gh.Scene {
				if commit == before {
					return runs(gh.Passing(1))
				} else if look <= 4 {
					return gh.Scene{Head: before}
				}
				return failure
			}}, fails, loginFails)
		},
		"no checks ever": func(u user) {
			done := u.ends(plays(gh.Scene{}), noResult)
			assert.Contains(u.T, done.Outcome.Cause, "no checks appeared")
		},
		"another service ends first": func(u user) { u.ends(plays(vercel, vercel, failure), fails, loginFails) },
		"another service ends long before the workflows begin": func(u user) {
			u.Write(".github/workflows/ci.yml", "on: push")
			u.Shell("git add .")
			u.ends(plays(vercel, vercel, vercel, vercel, failure), fails, loginFails)
		},
		"needs leaves a gap": func(u user) {
			gap := runs(run(1, "in_progress", "build=success"))
			u.ends(plays(gap, gap, gap, gap, failure), fails, loginFails)
		},
		"a cancelled run's successor comes late, and skipped and neutral pass": func(u user) {
			old := run(1, "cancelled", "test (${{ matrix.os }})=cancelled")
			done := u.ends(plays(runs(old), runs(old), runs(old), runs(old), runs(old, run(2, "success", "test=success", "deploy=skipped", "size=neutral"))), passes, "2 passed, 1 skipped")
			assert.Empty(u.T, done.Outcome.Cause)
			_, unchanged := u.github.Counts()
			assert.Greater(u.T, unchanged, 20, "unchanged answers should cost no quota")
		},
		"a cancelled run has no successor": func(u user) {
			u.ends(plays(runs(run(1, "cancelled", "lint=success", "test=cancelled"))), noResult, "a run was cancelled", "[cancelled] test")
		},
		"a fork's run needs approval": func(u user) {
			scene := gh.Scene{Runs: []gh.Run{run(1, "action_required")}, Statuses: vercel.Statuses}
			done := u.ends(gh.Script{Fork: true, Scene: looks(scene)}, noResult, "/runs/1")
			assert.Contains(u.T, done.Outcome.Cause, "needs approval")
		},
		"a pull request has a conflict, which GitHub is slow to find": func(u user) {
			unknown, conflict := vercel, vercel
			unknown.Pull, conflict.Pull = &gh.Pull{}, &gh.Pull{Mergeable: false}
			done := u.ends(plays(unknown, unknown, unknown, unknown, conflict), noResult)
			assert.Contains(u.T, done.Outcome.Cause, "pull request #7 has a conflict")
		},
		"the newest of duplicates counts": func(u user) {
			scene := runs(gh.Failing(1, "TestLogin"), gh.Passing(2))
			scene.Apps = []gh.Job{{ID: 6, Name: "scan", State: "success"}, {ID: 5, Name: "scan", State: "failure"}}
			scene.Pull = &gh.Pull{Mergeable: true, Protected: []string{"test"}, Ruled: []string{"scan"}}
			u.ends(plays(scene), passes, "2 passed")
		},
		"but not one of another event, or one that was skipped": func(u user) {
			other := gh.Passing(2)
			other.Event = "pull_request"
			u.ends(plays(runs(gh.Failing(1, "TestLogin"), other, run(3, "skipped", "test=skipped"))), fails, loginFails)
		},
		"a workflow that cannot start, other services, and a second page": func(u user) {
			scene := runs(run(1, "startup_failure"))
			for i := range 110 {
				scene.Apps = append(scene.Apps, gh.Job{ID: i, Name: fmt.Sprint("shard ", i), State: "success"})
			}
			scene.Apps[109].State, scene.Apps[109].Says = "failure", "2 new alerts"
			scene.Statuses = []gh.Job{{Name: "vercel", State: "error", Says: "Deployment has failed"}}
			u.ends(plays(scene), fails, "workflow CI: startup_failure", "shard 109: 2 new alerts", "vercel: Deployment has failed", "3 failed, 109 passed")
		},
	}.run(t, gh.Versions...)
}

// These take the most looks, and use nothing of gh that the others do not.
func TestLongWaits(t *testing.T) {
	cases{
		"required checks never report": func(u user) {
			u.ends(plays(gh.Scene{Runs: []gh.Run{gh.Passing(1)}, Pull: &gh.Pull{Mergeable: true, Protected: []string{"test", "e2e"}, Ruled: []string{"sign"}}}),
				noResult, "[required and never reported] e2e, sign")
		},
		"everything was skipped": func(u user) {
			u.ends(plays(runs(run(1, "skipped", "test=skipped"))), noResult, "nothing was tested")
		},
		"a failure does not wait for a job that goes on": func(u user) {
			r := run(1, "in_progress", "slow=in_progress")
			r.Jobs = append(r.Jobs, gh.FailedJob(5, "test", gh.GoFailure("TestLogin")))
			u.ends(plays(runs(r)), fails, loginFails, "[still running] slow")
		},
		"a failure of the last attempt is not one of this": func(u user) {
			again := gh.Failing(1, "TestLogin")
			again.State, again.Retried = "queued", true
			u.ends(gh.Script{Scene: func(_ string, look int) gh.Scene {
				if look <= 20 {
					return runs(again)
				}
				return runs(gh.Passing(1))
			}}, passes)
		},
		"a second page is missing": func(u user) {
			var scene gh.Scene
			for i := range 101 {
				scene.Apps = append(scene.Apps, gh.Job{ID: i, Name: fmt.Sprint("shard ", i), State: "success"})
			}
			u.ends(gh.Script{Scene: looks(scene), Intercept: func(w http.ResponseWriter, r *http.Request) bool {
				if r.FormValue("page") == "2" {
					gh.Refuse(w, http.StatusNotFound, "Not Found")
				}
				return r.FormValue("page") == "2"
			}}, noResult, "HTTP 404")
		},
		"an outage that lasts": func(u user) {
			u.ends(gh.Script{Scene: looks(runs(gh.Passing(1))), Intercept: func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/status") {
					w.WriteHeader(http.StatusBadGateway)
					return true
				}
				return false
			}}, noResult, "the result is not known", "HTTP 502")
		},
	}.run(t, "old")
}

// troubles answers the first requests for a path with one trouble each, and notes when each request came.
func troubles(suffix string, at *[]time.Time, all ...func(http.ResponseWriter)) func(http.ResponseWriter, *http.Request) bool {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if !strings.HasSuffix(r.URL.Path, suffix) {
			return false
		}
		if *at = append(*at, time.Now()); len(*at) > len(all) {
			return false
		}
		all[len(*at)-1](w)
		return true
	}
}

func refuse(status int, message string, header ...string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		gh.Refuse(w, status, message)
	}
}

func cutShort(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "5000")
	fmt.Fprint(w, "{}")
}

func TestTroubleOnTheWay(t *testing.T) {
	cases{
		"errors and rate limits are waited out": func(u user) {
			var at []time.Time
			var reset time.Time
			u.ends(gh.Script{Scene: looks(failure), Intercept: troubles("/check-runs", &at,
				refuse(http.StatusTooManyRequests, "slow down", "Retry-After", "1"),
				func(w http.ResponseWriter) {
					reset = time.Now().Add(time.Second).Truncate(time.Second)
					refuse(http.StatusForbidden, "no more", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))(w)
				},
				refuse(http.StatusForbidden, "You have exceeded a secondary rate limit"),
				refuse(http.StatusBadGateway, "Server Error"),
				func(w http.ResponseWriter) { fmt.Fprint(w, "<html>Sign in to the hotel's network") },
				func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
				cutShort,
			)}, fails, loginFails, "the wait goes on")
			assert.GreaterOrEqual(u.T, at[1].Sub(at[0]), time.Second)
			assert.True(u.T, at[2].After(reset))
		},
		"a log is late": func(u user) {
			u.ends(gh.Script{Scene: looks(failure), Intercept: troubles("/blob", new([]time.Time), refuse(http.StatusNotFound, ""), refuse(http.StatusServiceUnavailable, ""), cutShort)}, fails, loginFails)
		},
		"a log has expired": func(u user) {
			u.ends(gh.Script{Scene: looks(failure), Intercept: troubles("/logs", new([]time.Time), refuse(http.StatusGone, "Gone"))}, fails, `test: step "Run the tests" failed (its log could not be read: Gone`)
		},
		"the login has expired": func(u user) {
			u.ends(gh.Script{Scene: looks(failure), Intercept: troubles("/app", new([]time.Time), refuse(http.StatusUnauthorized, "Bad credentials"))}, noResult, "gh auth login --hostname "+gh.Host)
		},
	}.run(t, gh.Versions...)
}

func TestEachCauseComesFromItsOwnStep(t *testing.T) {
	cases{
		"among other errors": func(u user) {
			const secret = "c2VjcmV0LXZhbHVlLTEyMzQ1"
			u.Env = u.Env.With("DEPLOY_TOKEN", secret)
			r := run(1, "failure", "docs=success")
			r.Jobs = append(r.Jobs,
				gh.Job{ID: 2, Name: "test", State: "failure", Steps: []gh.Step{
					{Name: "Warm the cache", Script: "./warm", Output: "Error: the cache is unreachable", Fails: true, Ignored: true},
					{Name: "Test", Script: `go test ./... || { echo "Error: see the wiki"; exit 1; }`, Output: "\x1b[31m" + gh.GoFailure("TestLogin"), Fails: true},
					{Name: "Upload", Script: "./upload", Output: "Error: no report was found", Fails: true},
					{Name: "Sum up", Script: "./sum-up", Output: "CI failed"},
				}},
				gh.FailedJob(3, "types (3.12)", "app/db.py:9: error: Module has no attribute \"is_null\"  [attr-defined]\nFound 1 error in 1 file"),
				gh.FailedJob(4, "types (3.13)", "app/db.py:9: error: Module has no attribute \"is_null\"  [attr-defined]\nFound 1 error in 1 file"),
				gh.FailedJob(5, "format", ""),
				gh.FailedJob(6, "deploy", "Error: "+secret+" was refused"),
			)
			done := u.ends(plays(runs(r)), fails, loginFails, `types (3.12), types (3.13): db.py:9: error: Module has no attribute "is_null"`,
				`format: step "Run the tests" failed`, "deploy: Error: [masked", "/job/2", "FAIL\texample.com/app", "5 failed, 1 passed")
			for _, stray := range []string{"cache", "wiki", "no report", "CI failed", "submodule", "2026-02-18", secret} {
				assert.NotContains(u.T, done.Tail, stray)
			}
			assert.Contains(u.T, done.Outcome.Cause, "TestLogin")
		},
	}.run(t, gh.Versions...)
}

// manyFailures is a run of 50 jobs, each with another failed test in the middle of its output.
func manyFailures(noiseLines int) (r gh.Run, causes []string) {
	var noise strings.Builder
	for i := range noiseLines / 4 {
		fmt.Fprintf(&noise, "=== RUN   TestTable/case_%d\n--- PASS: TestTable/case_%[1]d (0.01s)\n", i)
	}
	r = run(1, "failure")
	for i := range 50 {
		name, test := fmt.Sprintf("test (shard %d)", i), fmt.Sprintf("TestCase%d", i)
		r.Jobs = append(r.Jobs, gh.FailedJob(100+i, name, noise.String()+gh.GoFailure(test)+noise.String()))
		causes = append(causes, name+": "+test+": auth_test.go:14")
	}
	return r, causes
}

func TestFiftyFailuresFitInANotice(t *testing.T) {
	r, causes := manyFailures(200)
	cases{"with their causes": func(u user) { u.ends(plays(runs(r)), fails, causes...) }}.run(t, "old")
}
