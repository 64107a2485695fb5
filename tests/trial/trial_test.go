//go:build trial

package trial

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// garbage replaces a file. It is no valid code or configuration, and fails as a doctest.
const garbage = "]] not valid {{ \"\n\n>>> 1\n2\n\n```rust\npanic!()\n```\n"

// holder stands in a program's place. It runs the program, and then holds the
// job, so that an edit falls within the run however short that is.
const holder = `#!/bin/sh
PATH=${PATH#*:}; "${0##*/}" "$@"; code=$?
`

// summary finds the lines by which test runners count, without their times, and the place at which a doctest fails.
var summary = regexp.MustCompile(`(?m)\d+ (passed|failed|skipped|errors?)|^# (tests|pass|fail) +\d+|^(ok|FAIL)\s+\S+/\S+|^(PASSED|FAILED): \d+|\w+\.rst:\d+: \w+`)

// run is one job, with what the oracle and the gate said of it.
type run struct {
	sort    string
	matters bool
	verdict envelope.Verdict
}

// trial runs one project's jobs in one copy of it.
type trial struct{ *rig.Home }

func output(t *testing.T, argv ...string) string {
	t.Helper()
	out, err := exec.Command(argv[0], argv[1:]...).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

func TestRealProjects(t *testing.T) {
	user, err := os.UserHomeDir()
	require.NoError(t, err)
	tools := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), user+"/.cache/rouse-tools"), "trial")
	require.DirExists(t, tools+"/projects", "run .ci/install-trial")
	env := []string{
		"PATH=/usr/bin:" + os.Getenv("PATH"), "GOCACHE=" + output(t, "go", "env", "GOCACHE"), "GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), user+"/.rustup"), "npm_config_update_notifier=false", "npm_config_offline=true",
	}
	h := rig.New(t).With(env...)
	require.NoError(t, os.Symlink(tools+"/node_modules", h.Path("node_modules")))

	var runs []run
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			tr := trial{h.For(t)}
			require.NoError(t, os.CopyFS(tr.Work, os.DirFS(tools+"/projects/"+p.name)))
			tr.Shell(fmt.Sprintf("git init -q; echo '%s' >.git/info/exclude; git add -A; git commit -qm start", p.built))
			runs = append(runs, tr.project(p)...)
		})
	}
	score(t, runs)
}

func (tr trial) project(p project) (runs []run) {
	// oracle is the command whose result shows whether an edit matters, and before is its result with no edit.
	var oracle, before string
	const reset = "git checkout -q .; git clean -qfd"
	try := func(sort, command, during, after string) {
		verdict := tr.judge(command, during, after)
		r := run{sort, tr.result(oracle) != before, verdict}
		tr.T.Logf("%s: %s (%s): matters %t, %s %q", command, during+after, sort, r.matters, verdict.Class, verdict.Reasons)
		runs = append(runs, r)
		tr.Shell(reset)
	}
	// The oracle's reference is a second run, as its other runs follow a job too.
	refer := func(command string) {
		tr.result(command)
		oracle, before = command, tr.result(command)
		tr.T.Logf("%s: %s", command, before)
		tr.Shell(reset)
	}
	tr.Write(tr.Path("garbage"), garbage)
	spoil := func(file string) string { return fmt.Sprintf("cat '%s' >'%s'", tr.Path("garbage"), file) }
	refer(p.test)
	try(undisturbed, p.test, "", "")
	try(afterTheEnd, p.test, "", spoil(p.source))
	for file := range strings.FieldsSeq(tr.Shell("git ls-files")) {
		if sort := p.sortOf(file); sort != "" {
			try(sort, p.test, spoil(file), "")
		}
	}
	for _, w := range p.writers {
		tr.Shell(cmp.Or(w.prepare, ":") + "; git commit -qam prepare --allow-empty")
		refer(w.command)
		try(ownWrites, w.command, "", "")
		try(afterTheEnd, w.command, "", spoil(p.source))
		try(amongWrites, w.command, spoil(p.source), "")
		if w.manifest != "" {
			try(amongWrites, w.command, spoil(w.manifest), "")
		}
		if w.slight != "" {
			// A formatter succeeds on wrong code too, so only the tests can show that the edit matters.
			refer(w.command + " && " + p.test)
			try(slightEdit, w.command, w.slight, "")
		}
	}
	return runs
}

// result is the oracle. It runs the command, with no part of Rouse.
func (tr trial) result(command string) string {
	ran := tr.Finish(tr.Program("bash", "-o", "pipefail", "-c", command))
	return fmt.Sprint("exit ", ran.Code, summary.FindAllString(ran.Stdout+ran.Stderr, -1))
}

// judge runs the command with no flags, and reads the verdict after one shell
// line has made an edit during the run, or another after its end.
func (tr trial) judge(command, during, after string) envelope.Verdict {
	args := append([]string{"--"}, strings.Fields(command)...)
	if strings.Contains(command, "|") {
		args = []string{"--shell", "--", command}
	}
	latch := tr.Latch()
	tr.Write(tr.Path("held", strings.Fields(command)[0]), holder+latch.Wait()+"; exit $code\n")
	id := string(tr.With("PATH=" + tr.Path("held") + ":" + tr.Env.Get("PATH")).Run(args...))
	latch.Reached()
	require.NoError(tr.T, os.RemoveAll(tr.Path("held")))
	tr.Shell(cmp.Or(during, ":"))
	latch.Open()
	tr.Finish(tr.Program(rig.Bin+"/starter", "wait", id))
	tr.Shell(cmp.Or(after, ":"))
	var shown struct{ Verdict envelope.Verdict }
	require.NoError(tr.T, json.Unmarshal([]byte(tr.Finish(tr.Program(rig.Bin+"/starter", "--json", "show", id)).Stdout), &shown))
	return shown.Verdict
}

// tally counts runs, and the gate's misses. quiet counts the needless advisories that advise no rerun.
type tally struct{ runs, matter, wrong, needless, quiet int }

func count(runs []run, sorts ...string) (n tally) {
	for _, r := range runs {
		if !slices.Contains(sorts, r.sort) {
			continue
		}
		if n.runs++; r.matters {
			n.matter++
		}
		switch applicable := r.verdict.Class == envelope.Applicable; {
		case applicable && r.matters:
			n.wrong++
		case !applicable && !r.matters:
			if n.needless++; r.verdict.Changes.OnlyProbableWrites() {
				n.quiet++
			}
		}
	}
	return n
}

func score(t *testing.T, runs []run) {
	t.Helper()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "EDIT\tRUNS\tRESULT CHANGES\tWRONGLY APPLICABLE\tNEEDLESS\tOF THOSE, ADVISING NO RERUN")
	for _, sort := range sorts {
		n := count(runs, sort)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", sort, n.runs, n.matter, n.wrong, n.needless, n.quiet)
	}
	require.NoError(t, table.Flush())
	t.Log("\n" + text.String())

	assert.Zero(t, count(runs, undisturbed, ownWrites).matter, "the oracle must give the same result twice")
	code := count(runs, inSource)
	assert.Equal(t, code.runs, code.matter, "the oracle must see broken code")
	assert.Positive(t, count(runs, prose).matter, "some test must read prose")
	assert.Positive(t, count(runs, slightEdit).matter, "the oracle must see a slight edit")
	assert.Zero(t, count(runs, sorts...).wrong, "applicable, where the result changes")
	own, inProse := count(runs, undisturbed, ownWrites), count(runs, prose)
	assert.Equal(t, own.needless, own.quiet, "a job that nobody disturbed must not be advised to run again")
	assert.Less(t, 2*inProse.needless, inProse.runs-inProse.matter, "most prose that no test reads must be left out")
}
