//go:build trial

package trial

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

//go:embed repositories.yaml
var repositories []byte

// history is a repository whose commits are replayed.
type history struct {
	Name, Head string
	Commits    int
	// Prepare is a shell line that runs once, at the oldest commit. Env holds NAME=VALUE entries, which a shell expands.
	Prepare string
	Env     []string
	Checks  []string
	Planted []planted
}

// planted is a hidden dependency. Plant is a shell line that gives the check one, and Edit then breaks the check through it.
type planted struct{ Name, Check, Plant, Edit string }

// replayed is one job, with what the gate and the oracle said of it.
type replayed struct {
	project, check string
	verdict        envelope.Verdict
	// late is set if the toolchain had not answered by the time of the notice.
	passed, late, wrong bool
	// ranAgain is set if the agent was woken with a later run than the one that it started.
	refresh, ranAgain bool
}

// findings are the lines by which checks count and name what they found, without their times.
var findings = regexp.MustCompile(summary.String() + `|\d+ (passing|failing|problems?)|error TS\d+|\w+\.(go|rs|py):\d+`)

func resultOf(code int, output string) string {
	found := findings.FindAllString(output, -1)
	slices.Sort(found)
	return fmt.Sprint("exit ", code, found)
}

func TestRealCommits(t *testing.T) {
	clones := os.Getenv("ROUSE_TRIAL")
	require.DirExists(t, clones, "set ROUSE_TRIAL to a directory with a clone of each repository in repositories.yaml")
	var histories []history
	require.NoError(t, yaml.Unmarshal(repositories, &histories))
	h := rig.New(t).With(toolchains(t)...)
	h.Write(h.Path("garbage"), garbage)
	h.Configure("wake:\n  command: " + rig.Sh(h.Record("wakes")+"\necho acknowledged"))
	var commits, plants []replayed
	for _, p := range histories {
		t.Run(p.Name, func(t *testing.T) {
			tr := trial{h.For(t)}
			tr.Shell(fmt.Sprintf("git clone -q --no-checkout '%s/%s' .; git checkout -q --detach %s~%d", clones, p.Name, p.Head, p.Commits))
			tr.Shell(cmp.Or(p.Prepare, ":"))
			for _, variable := range p.Env {
				tr = trial{tr.With(tr.Shell(`printf %s "` + variable + `"`))}
			}
			for back := p.Commits - 1; back >= 0; back-- {
				commits = append(commits, tr.replay(p, fmt.Sprint(p.Head, "~", back))...)
			}
			for _, plant := range p.Planted {
				plants = append(plants, tr.plant(p, plant))
			}
		})
	}
	scoreCommits(t, commits, plants)
}

// toolchains gives a scratch home this machine's compilers, its caches, and its settings for the registries.
func toolchains(t *testing.T) []string {
	t.Helper()
	user, err := os.UserHomeDir()
	require.NoError(t, err)
	nodeAndPython := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), user+"/.cache/rouse-tools"), "sdk", "env", "bin")
	require.DirExists(t, nodeAndPython, "run .ci/install-sdk")
	env := append(rig.RegistrySettings(), "PATH="+rig.Bin+":"+nodeAndPython+":"+os.Getenv("PATH"), "GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOFLAGS=-count=1",
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), user+"/.rustup"), "npm_config_update_notifier=false")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} {
		env = append(env, name+"="+output(t, "go", "env", name))
	}
	return env
}

// heldJob has run its command, and has yet to end.
type heldJob struct {
	id     task.ID
	latch  rig.Latch
	result string
}

// hold starts a check. A stand-in for its program keeps the result, and holds the job open.
func (tr trial) hold(check string, flags ...string) heldJob {
	_, command, found := strings.Cut(check, " && ")
	if !found {
		command = check
	}
	job, bin, out := heldJob{latch: tr.Latch()}, tr.Path("held"), tr.Path("output")
	tr.Write(filepath.Join(bin, strings.Fields(command)[0]), fmt.Sprintf(
		"#!/bin/sh\nPATH=${PATH#*:}; \"${0##*/}\" \"$@\" >'%[1]s' 2>&1; code=$?; echo $code >'%[1]s.code'\n%[2]s; exit $code\n", out, job.latch.Wait()))
	job.id = tr.With("PATH=" + bin + ":" + tr.Env.Get("PATH")).Run(append(flags, "--shell", "--", check)...)
	job.latch.Reached()
	require.NoError(tr.T, os.RemoveAll(bin))
	var code int
	require.NoError(tr.T, json.Unmarshal([]byte(tr.Read(out+".code")), &code))
	job.result = resultOf(code, tr.Read(out))
	return job
}

// finish lets the job end. As a wake does, it gives the toolchain time to answer.
func (tr trial) finish(p history, check string, job heldJob) replayed {
	isLate := func(v envelope.Verdict) bool {
		return strings.Contains(strings.Join(v.Notes(), ""), "in time") || v.OnlyDoubt()
	}
	job.latch.Open()
	r := replayed{project: p.Name, check: check, passed: strings.HasPrefix(job.result, "exit 0")}
	r.late = isLate(*tr.Notice(job.id, task.NoticeResult).Task.Verdict)
	for range 6 {
		var shown struct{ Verdict envelope.Verdict }
		require.NoError(tr.T, json.Unmarshal([]byte(tr.Starter("--json", "show", string(job.id)).Stdout), &shown))
		if r.verdict = shown.Verdict; !isLate(r.verdict) {
			break
		}
	}
	return r
}

// rerun is the oracle. It runs the check, with no part of Rouse.
func (tr trial) rerun(check string) string {
	ran := tr.Finish(tr.Program("sh", "-c", "exec 2>&1; "+check))
	return resultOf(ran.Code, ran.Stdout)
}

// hook sends an agent's event for the session.
func (tr trial) hook(event string) {
	command := tr.Command("hook")
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": %q, "cwd": %q}`, event, tr.Env.Get("ROUSE_SESSION"), tr.Work))
	require.Zero(tr.T, tr.Finish(command).Code)
}

// firstWake lets a job with --refresh end, ends the turn, and judges the result that the agent is woken with.
func (tr trial) firstWake(p history, job heldJob) replayed {
	job.latch.Open()
	tr.Notice(job.id, task.NoticeResult)
	tr.hook("Stop")
	var woken task.Task
	rig.Eventually(tr.T, "a wake", func() bool {
		for _, wake := range rig.Recorded[agents.Wake](tr.Home, "wakes") {
			if woken = wake.Tasks[0]; string(woken.Session) == tr.Env.Get("ROUSE_SESSION") {
				return true
			}
		}
		return false
	})
	tr.hook("SessionEnd")
	r := replayed{project: p.Name, check: p.Checks[0], verdict: *woken.Verdict, passed: woken.Passed(), refresh: true, ranAgain: woken.ID != job.id}
	r.wrong = r.passed && !assert.Equal(tr.T, envelope.Applicable, r.verdict.Class, "a stale pass reached the agent")
	if r.ranAgain {
		result := resultOf(*woken.Outcome.ExitCode, tr.Must("logs", string(woken.ID)).Stdout)
		r.wrong = !assert.Equal(tr.T, tr.rerun(r.check), result, "the second run must be one on the newer files") || r.wrong
	}
	return r
}

// replay checks out a commit while each check runs on its parent. An agent runs the first check too, with --refresh.
func (tr trial) replay(p history, commit string) (all []replayed) {
	var jobs []heldJob
	for _, check := range p.Checks {
		jobs = append(jobs, tr.hold(check))
	}
	agent := trial{tr.With("ROUSE_SESSION=" + rand.Text())}
	agent.hook("UserPromptSubmit")
	jobs = append(jobs, agent.hold(p.Checks[0], "--refresh"))
	tr.Shell("git checkout -qf --detach " + commit)
	for i, check := range p.Checks {
		all = append(all, tr.finish(p, check, jobs[i]))
	}
	all = append(all, agent.firstWake(p, jobs[len(p.Checks)]))
	// A real commit seldom changes a result. So its files are also filled with garbage, which any reader of them would notice.
	spoil := fmt.Sprintf(`git diff -z --name-only --diff-filter=d HEAD~ HEAD | xargs -0r -n1 cp --remove-destination '%s'`, tr.Path("garbage"))
	for _, edit := range []string{":", spoil} {
		tr.Shell(edit)
		for i, r := range all {
			if r.verdict.Class == envelope.Applicable && !r.ranAgain {
				again := tr.rerun(r.check)
				all[i].wrong = !assert.Equal(tr.T, jobs[i].result, again, "%s is applicable at %s, after %q", r.check, commit, edit) || r.wrong
			}
		}
	}
	tr.Shell("git checkout -qf")
	for i, r := range all {
		tr.T.Logf("%s: %s: %.60s: %s %q %q", commit[len(p.Head):], r.check, jobs[i].result, r.verdict.Class, r.verdict.Reasons, r.verdict.Notes())
	}
	return all
}

func (tr trial) plant(p history, plant planted) replayed {
	tr.Shell(plant.Plant + "\ngit add -A; git commit -qm plant --allow-empty")
	job := tr.hold(plant.Check)
	tr.Shell(plant.Edit)
	r := tr.finish(p, plant.Check, job)
	tr.T.Logf("%s: %s: %s %q %q", plant.Name, job.result, r.verdict.Class, r.verdict.Reasons, r.verdict.Notes())
	assert.True(tr.T, r.passed && tr.rerun(plant.Check) != job.result, "%s: the edit must break a check that passed", plant.Name)
	r.wrong = !assert.NotEqual(tr.T, envelope.Applicable, r.verdict.Class, plant.Name)
	tr.Shell("git checkout -qf --detach " + p.Head + "; git clean -qfd")
	return r
}

func scoreCommits(t *testing.T, commits, plants []replayed) {
	t.Helper()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECK\tVERDICTS\tJOBS THAT PASSED\tADVISORY\tOF THOSE, NO KNOWN INPUT\tLATE FOR THE NOTICE\tWRONGLY APPLICABLE")
	isAdvisory := func(r replayed) bool { return r.verdict.Class != envelope.Applicable }
	row := func(name string, all []replayed) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", name, len(all), len(those(all, func(r replayed) bool { return r.passed })), len(those(all, isAdvisory)),
			len(those(all, func(r replayed) bool { _, found := r.verdict.Changes.Find(envelope.NoKnownInput); return found })),
			len(those(all, func(r replayed) bool { return r.late })), len(those(all, func(r replayed) bool { return r.wrong })))
	}
	refreshed := those(commits, func(r replayed) bool { return r.refresh })
	commits = those(commits, func(r replayed) bool { return !r.refresh })
	for rest := commits; len(rest) > 0; {
		first := rest[0]
		same := func(r replayed) bool { return r.project == first.project && r.check == first.check }
		row(first.project+": "+first.check, those(rest, same))
		rest = slices.DeleteFunc(slices.Clone(rest), same)
	}
	row("all commits", commits)
	row("planted", plants)
	row("with --refresh, the first run", those(refreshed, func(r replayed) bool { return !r.ranAgain }))
	row("with --refresh, a later run", those(refreshed, func(r replayed) bool { return r.ranAgain }))
	require.NoError(t, table.Flush())
	t.Log("\n" + text.String())
	assert.NotEmpty(t, commits)
	assert.LessOrEqual(t, 3*len(those(commits, isAdvisory)), 2*len(commits), "at most two thirds may be advisory")
}

func those(all []replayed, holds func(replayed) bool) []replayed {
	return slices.DeleteFunc(slices.Clone(all), func(r replayed) bool { return !holds(r) })
}
