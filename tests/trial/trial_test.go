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

// gate is one build of Rouse, with a state directory of its own.
type gate struct {
	home    *rig.Home
	starter string
}

// run is one job, with what the oracle and each gate said of it.
type run struct {
	name, sort string
	matters    bool
	verdicts   []envelope.Verdict
}

// trial runs one project's jobs in one copy of it.
type trial struct {
	*rig.Home
	gates []gate
}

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
	gates := []gate{{rig.New(t).With(env...), tools + "/released/starter"}, {rig.New(t).With(env...), rig.Bin + "/starter"}}
	t.Cleanup(func() { gates[0].home.Finish(gates[0].home.Program(gates[0].starter, "daemon", "stop")) })
	require.NoError(t, os.Symlink(tools+"/node_modules", gates[1].home.Path("node_modules")))

	var runs []run
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			tr := trial{gates[1].home.For(t), gates}
			require.NoError(t, os.CopyFS(tr.Work, os.DirFS(tools+"/projects/"+p.name)))
			tr.Shell(fmt.Sprintf("git init -q; echo '%s' >.git/info/exclude; git add -A; git commit -qm start", p.built))
			runs = append(runs, tr.project(p)...)
		})
	}
	score(t, runs)
}

func (tr trial) project(p project) (runs []run) {
	var before string
	try := func(sort, command, during, after string) {
		verdicts := tr.judge(command, during, after)
		r := run{fmt.Sprintf("%s: %s: %s", p.name, command, during+after), sort, tr.result(command) != before, verdicts}
		tr.T.Logf("%s (%s): matters %t, released %s, now %s %q", r.name, sort, r.matters, verdicts[0].Class, verdicts[1].Class, verdicts[1].Reasons)
		runs = append(runs, r)
		tr.Shell("git checkout -q .; git clean -qfd")
	}
	// The oracle's reference is a second run, as its other runs follow a job too.
	refer := func(command string) {
		tr.result(command)
		before = tr.result(command)
		tr.T.Logf("%s: %s", command, before)
		tr.Shell("git checkout -q .; git clean -qfd")
	}
	refer(p.test)
	try(undisturbed, p.test, "", "")
	try(afterTheEnd, p.test, "", p.source)
	for file := range strings.FieldsSeq(tr.Shell("git ls-files")) {
		if sort := p.sortOf(file); sort != "" {
			try(sort, p.test, file, "")
		}
	}
	for _, w := range p.writers {
		tr.Shell(cmp.Or(w.prepare, ":") + "; git commit -qam prepare --allow-empty")
		refer(w.command)
		try(ownWrites, w.command, "", "")
		try(afterTheEnd, w.command, "", p.source)
		try(amongWrites, w.command, p.source, "")
		if w.manifest != "" {
			try(amongWrites, w.command, w.manifest, "")
		}
	}
	return runs
}

// result is the oracle. It runs the command, with no part of Rouse.
func (tr trial) result(command string) string {
	ran := tr.Finish(tr.Program("bash", "-o", "pipefail", "-c", command))
	return fmt.Sprint("exit ", ran.Code, summary.FindAllString(ran.Stdout+ran.Stderr, -1))
}

// judge has each gate run the command with no flags, and reads the verdict after
// one file has been spoilt during the run, or after its end.
func (tr trial) judge(command, during, after string) (verdicts []envelope.Verdict) {
	args := append([]string{"run", "--"}, strings.Fields(command)...)
	if strings.Contains(command, "|") {
		args = []string{"run", "--shell", "--", command}
	}
	spoil := func(file string) {
		if file != "" {
			tr.Write(file, garbage)
		}
	}
	for _, g := range tr.gates {
		tr.Shell("git checkout -q .; git clean -qfd")
		h, latch := *g.home, tr.Latch()
		tr.Write(tr.Path("held", strings.Fields(command)[0]), holder+latch.Wait()+"; exit $code\n")
		h.T, h.Work, h.Env = tr.T, tr.Work, h.Env.With("PATH", tr.Path("held")+":"+h.Env.Get("PATH"))
		starter := func(args ...string) string { return h.Finish(h.Program(g.starter, args...)).Stdout }

		id := strings.TrimSpace(starter(args...))
		require.NotEmpty(tr.T, id)
		latch.Reached()
		require.NoError(tr.T, os.RemoveAll(tr.Path("held")))
		spoil(during)
		latch.Open()
		starter("wait", id)
		spoil(after)
		var shown struct{ Verdict envelope.Verdict }
		require.NoError(tr.T, json.Unmarshal([]byte(starter("--json", "show", id)), &shown))
		verdicts = append(verdicts, shown.Verdict)
	}
	return verdicts
}

// tally counts runs, and the misses of the released gate and of the present one.
type tally struct {
	runs, matter    int
	wrong, needless [2]int
}

func count(runs []run, sorts ...string) (n tally) {
	for _, r := range runs {
		if !slices.Contains(sorts, r.sort) {
			continue
		}
		if n.runs++; r.matters {
			n.matter++
		}
		for i, verdict := range r.verdicts {
			switch applicable := verdict.Class == envelope.Applicable; {
			case applicable && r.matters:
				n.wrong[i]++
			case !applicable && !r.matters:
				n.needless[i]++
			}
		}
	}
	return n
}

func score(t *testing.T, runs []run) {
	t.Helper()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "EDIT\tRUNS\tRESULT CHANGES\tWRONGLY APPLICABLE: RELEASED\tNOW\tNEEDLESS: RELEASED\tNOW")
	for _, sort := range []string{undisturbed, inSource, afterTheEnd, prose, config, example, ownWrites, amongWrites} {
		n := count(runs, sort)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", sort, n.runs, n.matter, n.wrong[0], n.wrong[1], n.needless[0], n.needless[1])
	}
	require.NoError(t, table.Flush())
	t.Log("\n" + text.String())

	assert.Zero(t, count(runs, undisturbed, ownWrites).matter, "the oracle must give the same result twice")
	code := count(runs, inSource)
	assert.Equal(t, code.runs, code.matter, "the oracle must see broken code")
	assert.Positive(t, count(runs, prose).matter, "some test must read prose")
	assert.Zero(t, count(runs, undisturbed, inSource, afterTheEnd, prose, config, example, ownWrites, amongWrites).wrong[1], "applicable, where the result changes")
	outside := count(runs, prose, config, example, ownWrites)
	assert.LessOrEqual(t, 4*outside.needless[1], outside.needless[0], "needless advisories, four times now and once as released")
}
