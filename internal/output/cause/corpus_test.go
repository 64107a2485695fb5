package cause

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/scan"
	"github.com/rouse/rouse/tests/sample"
)

var scoreHeld = flag.Bool("held", false, "score the logs that are held apart; never tune on them")

// A recording is a real runner's log. Its labels are model-labelled: see testdata/README.md.
type recording struct {
	Log string
	// Facts are what a reader needs. One spelling of each is enough.
	Facts [][]string
	// Messages are those of the planted faults.
	Messages []string
}

func load(tb testing.TB, path string) (r recording) {
	tb.Helper()
	file, err := os.Open(path)
	require.NoError(tb, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(tb, err)
	require.NoError(tb, json.NewDecoder(unpacked).Decode(&r))
	require.NotEmpty(tb, r.Facts, path)
	return r
}

func (r recording) missing(text string) (facts []string) {
	for _, fact := range r.Facts {
		if !scan.ContainsAny(text, fact...) {
			facts = append(facts, fact[0])
		}
	}
	return facts
}

func (r recording) recall(text string) float64 {
	return 1 - float64(len(r.missing(text)))/float64(len(r.Facts))
}

// A setting is what a log looks like when its runner is run by something else.
type setting struct {
	name          string
	prefix        func(line int) string
	before, after string
}

func (s setting) around(log string) string {
	var out strings.Builder
	i := 0
	for text := range strings.Lines(s.before + log + s.after) {
		out.WriteString(s.prefix(i) + text)
		i++
	}
	return out.String()
}

func stamp(i int) string {
	return fmt.Sprintf("2025-03-04T10:%02d:%02d.%07dZ", i/600%60, i/10%60, i*7919%1e7)
}

var (
	bare   = setting{name: "bare", prefix: func(int) string { return "" }}
	github = setting{
		name: "github", prefix: func(i int) string { return stamp(i) + " " },
		before: "##[group]Run actions/cache@v4\nwith:\n  fail-on-cache-miss: false\n##[endgroup]\nCache not found for input keys: deps-1\n" +
			sample.Numbered("Downloading dependency-%d.tgz\n", 300) + "##[group]Run make test\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n",
		after: "##[error]Process completed with exit code 1.\nPost job cleanup.\n" +
			sample.Numbered("[command]/usr/bin/git config --local --unset-all http.remote%[1]d.extraheader\nRemoving credentials config %[1]d\n", 30) +
			"##[warning]Failed to save: Unable to reserve cache with key deps-1\nStop and remove container: db\n" +
			sample.Numbered(" db LOG:  checkpoint %[1]d complete\n db ERROR:  relation \"t%[1]d\" does not exist\n", 150) + "Cleaning up orphan processes\n",
	}
	compose = setting{name: "compose", prefix: func(int) string { return "tests-1  | " }, after: sample.Numbered("stopping worker %d\n", 60)}
	// These two are used only on the logs that are held apart.
	buildkit = setting{
		name: "buildkit", prefix: func(i int) string { return fmt.Sprintf("#14 %d.%03d ", i/40, i*25%1000) },
		before: sample.Numbered("Get:%d stable/main amd64 libgpg-error0 [77 kB]\n", 200), after: sample.Numbered("removing layer %d\n", 50),
	}
	jenkins = setting{
		name: "jenkins", prefix: func(i int) string { return "[" + stamp(i) + "] [linux] " },
		before: "[Pipeline] sh\n+ git fetch --tags\nerror: could not lock config file, retrying\n" + sample.Numbered("Fetching ref %d\n", 100) + "+ make test\n",
		after: "[Pipeline] }\nStage \"Deploy\" skipped due to earlier failure(s)\n" + sample.Numbered("Archiving report-%d.xml\n", 900) +
			"ERROR: script returned exit code 1\nFinished: FAILURE\n",
	}
)

// score returns the mean share of facts in the tail, and the share of one-line causes that hold a planted message.
func score(t *testing.T, half string, settings ...setting) (recall, named float64) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", half, "*.json.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, s := range settings {
		var sum, plainSum, lines float64
		for _, path := range paths {
			r := load(t, path)
			log := s.around(r.Log)
			found := find(t, log)
			plain, err := terminal.Read(strings.NewReader(log), int64(len(log)), secret.NewMasker(nil))
			require.NoError(t, err)
			sum, plainSum = sum+r.recall(found.Tail), plainSum+r.recall(plain)
			if missing := r.missing(found.Tail); missing != nil {
				t.Logf("%s, %s: no %q", filepath.Base(path), s.name, missing)
			}
			if scan.ContainsAny(found.Line, r.Messages...) {
				lines++
			} else {
				t.Logf("%s, %s: the line is %q", filepath.Base(path), s.name, found.Line)
			}
		}
		n := float64(len(paths))
		t.Logf("%s, %s: %d logs, recall %.3f, plain tail %.3f, message in the line %.3f", half, s.name, len(paths), sum/n, plainSum/n, lines/n)
		recall, named = recall+sum/n, named+lines/n
	}
	return recall / float64(len(settings)), named / float64(len(settings))
}

func TestScoreOnTuningLogs(t *testing.T) {
	recall, named := score(t, "tuning", bare, github, compose)
	require.GreaterOrEqual(t, recall, 0.98)
	require.GreaterOrEqual(t, named, 0.85)
}

func TestScoreOnHeldLogs(t *testing.T) {
	if !*scoreHeld {
		t.Skip("scored only with -held, so that no change is fitted to these logs")
	}
	recall, _ := score(t, "held", bare, github, compose, buildkit, jenkins)
	require.GreaterOrEqual(t, recall, 0.9)
}
