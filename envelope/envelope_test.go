package envelope

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSumValue(t *testing.T) {
	for _, same := range [][2]string{
		{`{"a":1,"b":[true,null]}`, " {\r\n\t\"b\": [true, null], \"a\": 1 }\n"},
		{`["é"]`, `["\u00e9"]`},
	} {
		assert.Equal(t, SumValue(same[0]), SumValue(same[1]), same)
	}
	for _, different := range [][2]string{
		{`[1,2]`, `[2,1]`}, {`{"id":9007199254740992}`, `{"id":9007199254740993}`}, {`{"a":1}`, `{"a":"1"}`},
		{`["\ud800"]`, `["\ud801"]`}, {"[\"\xff\"]", "[\"\xfe\"]"}, {`{"a":1} x`, `{"a":1} y`}, {"text", "text "}, {`{"a":null}`, `{}`},
	} {
		assert.NotEqual(t, SumValue(different[0]), SumValue(different[1]), different)
	}
	assert.NotEqual(t, Unset, SumValue(string(Unset)))
}

func TestVerdicts(t *testing.T) {
	goal := Facet{Kind: Key, Name: "goal", OnChange: Discard, Baseline: Of("ship")}
	unread := goal
	unread.Baseline = Reading{Doubt: "timed out"}
	for name, c := range map[string]struct {
		facet Facet
		now   Reading
		want  Verdict
	}{
		"the same":         {goal, Of("ship"), Verdict{Class: Applicable, Reasons: []string{}}},
		"changed":          {goal, Of("wait"), Verdict{Class: Discard, Reasons: []string{`session key goal changed from "ship" to "wait"`}}},
		"unset":            {goal, Reading{Digest: Unset}, Verdict{Class: Discard, Reasons: []string{"session key goal was unset"}}},
		"not read":         {goal, Reading{}, Verdict{Class: Advisory, Reasons: []string{"could not check session key goal: it was not read"}}},
		"with no baseline": {unread, Of("wait"), Verdict{Class: Advisory, Reasons: []string{"could not check session key goal: timed out"}}},
		"changed, in doubt": {goal, Reading{Digest: "x", Doubt: "cut short"},
			Verdict{Class: Advisory, Reasons: []string{"session key goal changed", "could not check session key goal: cut short"}}},
		"with details": {Facet{Kind: Workspace, OnChange: Advisory, Baseline: Reading{Digest: "x"}}, Reading{Digest: "y", Details: []string{"a changed", "b was added"}},
			Verdict{Class: Advisory, Reasons: []string{"a changed", "b was added"}}},
		"a host's own kind": {Facet{Kind: "row", Name: "7", OnChange: "typo", Baseline: Reading{Digest: "x"}}, Reading{Digest: "y"}, Verdict{Class: Advisory, Reasons: []string{"row 7 changed"}}},
	} {
		got := Classify(Compare(Envelope{c.facet}, []Reading{c.now}))
		assert.Equal(t, c.want, Verdict{Class: got.Class, Reasons: got.Reasons}, name)
	}
	assert.Equal(t, Advisory, Classify(Compare(Envelope{goal}, nil)).Class, "too few readings")
}

func TestPermits(t *testing.T) {
	verdict := func(files map[string]Digest) Verdict {
		now := Reading{Digest: "now", Notes: []Difference{{Code: FileChanged, Subject: "README"}}}
		for name, state := range files {
			now.Differences = append(now.Differences, Difference{Code: FileChanged, Subject: name, State: state})
		}
		return Classify(Compare(Envelope{{Kind: Workspace, Baseline: Reading{Digest: "then"}}}, []Reading{now}))
	}
	shown := verdict(map[string]Digest{"a": "1", "b": "1"})
	accepted := shown.Acceptance()
	assert.Equal(t, []string{"README changed"}, shown.Notes())
	assert.True(t, Verdict{Class: Applicable}.Permits(Acceptance{}))
	assert.True(t, verdict(map[string]Digest{"b": "1"}).Permits(accepted))
	assert.False(t, verdict(map[string]Digest{"b": "1", "c": "1"}).Permits(accepted))
	assert.False(t, verdict(map[string]Digest{"b": "2"}).Permits(accepted), "a second edit was not seen")
	whole := Acceptance{Changes: []ChangeID{shown.ID()}}
	assert.True(t, verdict(map[string]Digest{"b": "1", "a": "1"}).Permits(whole))
	assert.False(t, verdict(map[string]Digest{"a": "1", "b": "2"}).Permits(whole))
	assert.False(t, shown.Permits(Acceptance{AnyProbe: true}))
	assert.False(t, Verdict{Class: Advisory}.Permits(accepted))
	assert.False(t, Verdict{Class: Discard, Changes: shown.Changes}.Permits(accepted))
	assert.False(t, Verdict{}.Permits(accepted))
}

func TestGuards(t *testing.T) {
	implied := Envelope{{Kind: Branch}, {Kind: Prompt}, {Kind: Conversation}, {Kind: Target}}
	assert.False(t, implied.Guards())
	assert.True(t, append(implied, Facet{Kind: Workspace}).Guards())
	assert.True(t, append(implied, Facet{Kind: Probe, Declared: true}).Guards())
}
