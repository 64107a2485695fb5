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
		"the same":         {goal, Of("ship"), Verdict{Applicable, []string{}}},
		"changed":          {goal, Of("wait"), Verdict{Discard, []string{`session key goal changed from "ship" to "wait"`}}},
		"unset":            {goal, Reading{Digest: Unset}, Verdict{Discard, []string{"session key goal was unset"}}},
		"not read":         {goal, Reading{}, Verdict{Advisory, []string{"could not check session key goal: it was not read"}}},
		"with no baseline": {unread, Of("wait"), Verdict{Advisory, []string{"could not check session key goal: timed out"}}},
		"changed, in doubt": {goal, Reading{Digest: "x", Doubt: "cut short"},
			Verdict{Advisory, []string{"session key goal changed", "could not check session key goal: cut short"}}},
		"with details": {Facet{Kind: Workspace, OnChange: Advisory, Baseline: Reading{Digest: "x"}}, Reading{Digest: "y", Details: []string{"a changed", "b was added"}},
			Verdict{Advisory, []string{"a changed", "b was added"}}},
		"a host's own kind": {Facet{Kind: "row", Name: "7", OnChange: "typo", Baseline: Reading{Digest: "x"}}, Reading{Digest: "y"}, Verdict{Advisory, []string{"row 7 changed"}}},
	} {
		assert.Equal(t, c.want, Classify(Compare(Envelope{c.facet}, []Reading{c.now})), name)
	}
	assert.Equal(t, Advisory, Classify(Compare(Envelope{goal}, nil)).Class, "too few readings")
}

func TestPermits(t *testing.T) {
	shown := []string{"a", "b"}
	assert.True(t, Verdict{Class: Applicable}.Permits(nil))
	assert.True(t, Verdict{Advisory, []string{"b"}}.Permits(shown))
	assert.False(t, Verdict{Advisory, []string{"b", "c"}}.Permits(shown))
	assert.False(t, Verdict{Class: Advisory}.Permits(shown))
	assert.False(t, Verdict{Discard, shown}.Permits(shown))
	assert.False(t, Verdict{}.Permits(shown))
}

func TestGuards(t *testing.T) {
	implied := Envelope{{Kind: Branch}, {Kind: Prompt}, {Kind: Conversation}, {Kind: Target}}
	assert.False(t, implied.Guards())
	assert.True(t, append(implied, Facet{Kind: Workspace}).Guards())
	assert.True(t, append(implied, Facet{Kind: Probe, Declared: true}).Guards())
}
