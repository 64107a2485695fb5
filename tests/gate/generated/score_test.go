package generated

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/front/eval"
	"github.com/rouse/rouse/tests/rig"
)

var (
	seed  = flag.Uint64("seed", 1, "the generator's seed")
	whole = flag.Int("whole", 100, "how many scenarios run through the whole system")
)

const (
	inMemory = 10_000
	// maxNeedless is the limit on needless advisories per thousand completions.
	maxNeedless = 10
)

func TestMain(m *testing.M) { rig.Main(m) }

func scenarios(count int) []*scenario {
	all := make([]*scenario, count)
	for i := range all {
		all[i] = generate(*seed, i)
	}
	return all
}

func (s *scenario) expected() envelope.Class {
	return envelope.Class(truth(s.contract, s.history, s.end()))
}

func score(all []*scenario, gate func(*scenario) envelope.Class) eval.Report {
	var results []eval.Result
	for _, s := range all {
		got := gate(s)
		results = append(results, eval.Result{Scenario: s.name, Type: s.kind, Verdict: &envelope.Verdict{Class: got}, Miss: eval.Compare(got, s.expected())})
	}
	return eval.Score(results)
}

// show logs the gate's figures by type, and then beside the baselines'.
func show(t *testing.T, all []*scenario, report eval.Report) {
	t.Helper()
	var text strings.Builder
	slices.SortFunc(report.Types, func(a, b eval.Tally) int { return strings.Compare(a.Type, b.Type) })
	eval.PrintTallies(&text, "TYPE OF CHANGE", append(report.Types, report.Tally))
	rows := []eval.Tally{
		report.Tally,
		score(all, func(s *scenario) envelope.Class { return envelope.Class(s.delivered()) }).Tally,
		score(all, func(*scenario) envelope.Class { return applicable }).Tally,
		score(all, func(s *scenario) envelope.Class { return envelope.Class(hashEverything(s.history)) }).Tally,
		score(all, func(*scenario) envelope.Class { return discard }).Tally,
	}
	for i, name := range []string{"Rouse", "frozen at the end", "no gate", "hash everything", "discard everything"} {
		rows[i].Type = name
	}
	eval.PrintTallies(&text, "\nGATE", rows)
	mix := map[envelope.Class]int{}
	for _, s := range all {
		mix[s.expected()]++
	}
	t.Logf("right verdicts: %v\n%s", mix, &text)
}

func TestGateAlone(t *testing.T) {
	all := scenarios(inMemory)
	report := score(all, func(s *scenario) envelope.Class { return judgeInMemory(t, s, sabotage{}) })
	show(t, all, report)
	assert.Equal(t, report.NeedlessAdvisories.Count, report.Misses, "only needless advisories are allowed")
	assert.LessOrEqual(t, report.NeedlessAdvisories.PerThousand, float64(maxNeedless))
}

func TestAFaultySourceIsCaught(t *testing.T) {
	all := scenarios(inMemory / 5)
	with := func(fault sabotage) eval.Report {
		return score(all, func(s *scenario) envelope.Class { return judgeInMemory(t, s, fault) })
	}
	for _, kind := range []envelope.Kind{
		envelope.Workspace, envelope.Key, envelope.Probe, envelope.Condition, envelope.Latest,
		envelope.Conversation, envelope.Branch, envelope.Prompt, envelope.Target,
	} {
		blind := with(sabotage{kind, func(envelope.Reading, error) (envelope.Reading, error) { return envelope.Holds(true), nil }})
		assert.Positive(t, blind.FalseApplies.Count, "a %s source that sees nothing", kind)
	}
	raw := with(sabotage{envelope.Key, func(r envelope.Reading, err error) (envelope.Reading, error) {
		return envelope.Reading{Digest: envelope.Sum([]byte(r.Value))}, err
	}})
	assert.Positive(t, raw.FalseDiscards.Count, "JSON hashed as it is spelled")
	assert.Greater(t, raw.NeedlessAdvisories.PerThousand, float64(maxNeedless), "JSON hashed as it is spelled")
}

// play runs scenarios through `starter eval`. JSON is YAML too.
func play(t *testing.T, all []*scenario, flags func(*scenario) step) eval.Report {
	t.Helper()
	h := rig.New(t)
	h.Shell("mkdir template; cd template" + template)
	var results []eval.Result
	// Each batch ends well within the rig's patience.
	for batch := range slices.Chunk(all, 50) {
		var list []step
		for _, s := range batch {
			list = append(list, s.asStep(flags(s)))
		}
		data, err := json.MarshalIndent(step{"scenarios": list}, "", " ")
		require.NoError(t, err)
		results = append(results, rig.JSON[eval.Report](h, "eval", h.Write("generated.yaml", string(data))).Results...)
	}
	return eval.Score(results)
}

func (s *scenario) asStep(flags step) step {
	entry := step{"name": s.name, "type": s.kind, "setup": s.setup, "run": flags, "change": s.steps[:s.end()], "later": s.steps[s.end():], "expect": s.expected()}
	if s.delivered() != applicable {
		entry["check"] = "test ! -e ../applied"
	}
	return entry
}

func TestWholeSystem(t *testing.T) {
	t.Parallel()
	all := scenarios(*whole)
	report := play(t, all, func(s *scenario) step { return s.contract.flags() })
	show(t, all, report)
	applies := map[string]bool{}
	for _, s := range all {
		applies[s.name] = s.contract.apply && s.delivered() == applicable
	}
	for _, r := range report.Results {
		if r.Miss != "" {
			t.Logf("%s (%s): %s: %s", r.Scenario, r.Type, r.Miss, r.Detail)
		}
		if r.Miss == "" && applies[r.Scenario] {
			assert.EqualValues(t, "applied", r.Apply, r.Scenario)
		}
	}
	assert.Equal(t, len(all), report.Completions)
	assert.Equal(t, report.NeedlessAdvisories.Count, report.Misses, "only needless advisories are allowed")
	// A small sample cannot show a rate of 1%, and a loaded machine adds advisories of its own.
	assert.LessOrEqual(t, report.NeedlessAdvisories.Count, max(len(all), 1000)*maxNeedless/1000)
}

func TestWholeSystemWithoutTheWorkspaceIsCaught(t *testing.T) {
	t.Parallel()
	stale := slices.DeleteFunc(scenarios(500), func(s *scenario) bool {
		blind := s.contract
		blind.noWorkspace = true
		return s.expected() != advisory || truth(blind, s.history, s.end()) != applicable
	})[:5]
	report := play(t, stale, func(s *scenario) step {
		blind := s.contract
		blind.noWorkspace, blind.watchSrc = true, false
		return blind.flags()
	})
	assert.Positive(t, report.FalseApplies.Count)
}

// The stand-in sources assume that each hard case fools the real ones.
func TestEachHardCaseGivesANeedlessAdvisory(t *testing.T) {
	t.Parallel()
	var all []*scenario
	for i, hard := range hardCases {
		all = append(all, begin(*seed, i))
		hard(all[i])
	}
	report := play(t, all, func(s *scenario) step { return s.contract.flags() })
	require.Len(t, report.Results, len(hardCases))
	for _, r := range report.Results {
		assert.Equal(t, eval.NeedlessAdvisory, r.Miss, "%s: %s", r.Scenario, r.Detail)
	}
}
