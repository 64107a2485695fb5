package envelope

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const rounds = 5000

// drawn is a random envelope, with what was done to it.
type drawn struct {
	envelope                  Envelope
	readings                  []Reading
	changed, doubted, revoked bool
}

func draw(r *rand.Rand) drawn {
	var d drawn
	for i := range r.IntN(6) {
		facet := Facet{Kind: Key, Name: fmt.Sprint(i), OnChange: []Class{Advisory, Discard}[r.IntN(2)], Baseline: Of("before")}
		now, changed, doubted := Of("before"), r.IntN(4) == 0, r.IntN(6) == 0
		if changed {
			now = Of("after")
		}
		if doubted {
			[]*Reading{&now, &facet.Baseline}[r.IntN(2)].Doubt = "no answer"
		}
		d.envelope, d.readings = append(d.envelope, facet), append(d.readings, now)
		d.changed, d.doubted = d.changed || changed, d.doubted || doubted
		d.revoked = d.revoked || (changed && !doubted && facet.OnChange == Discard)
	}
	return d
}

func TestTheWorstFacetWinsInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		d := draw(r)
		delta := Compare(d.envelope, d.readings)
		verdict := Classify(delta)
		require.Equal(t, !d.changed && !d.doubted, verdict.Class == Applicable, "%+v", d)
		require.Equal(t, d.revoked, verdict.Class == Discard, "%+v", d)
		require.Equal(t, verdict.Class == Applicable, len(verdict.Reasons) == 0)

		r.Shuffle(len(delta), func(i, j int) { delta[i], delta[j] = delta[j], delta[i] })
		require.Equal(t, verdict.Class, Classify(delta).Class)
		require.ElementsMatch(t, verdict.Reasons, Classify(delta).Reasons)

		require.Equal(t, !d.revoked, verdict.Permits(verdict.Acceptance()))
		if n := len(verdict.Reasons); n > 0 {
			seen := verdict.Acceptance().Changes
			missing := seen[r.IntN(n)]
			require.False(t, verdict.Permits(Acceptance{Changes: slices.DeleteFunc(seen, func(id ChangeID) bool { return id == missing })}))
		}
	}
}

func TestNoRulingClearsADoubtOrADiscard(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range rounds {
		d := draw(r)
		delta := Compare(d.envelope, d.readings)
		before := slices.Clone(delta)
		ruled := Classify(delta.Ruled(Verdict{Class: Applicable, Reasons: []string{"only a typo"}}))
		require.Equal(t, !d.doubted && !d.revoked, ruled.Class == Applicable, "%+v", d)
		require.Equal(t, d.revoked, ruled.Class == Discard, "%+v", d)
		require.Equal(t, before, delta)
		require.Equal(t, len(delta) == 0, Classify(delta.Ruled(Verdict{Class: "maybe"})).Class == Applicable)
	}
}

// spell writes the JSON value that shape decides, with the order and spacing
// that style decides. Each leaf comes from next.
func spell(shape, style *rand.Rand, depth int, next func() string) string {
	space := func() string { return []string{"", " ", "\n\t"}[style.IntN(3)] }
	if depth == 0 {
		return space() + next() + space()
	}
	items, object := make([]string, 1+shape.IntN(3)), shape.IntN(2) == 0
	for i := range items {
		if items[i] = spell(shape, style, shape.IntN(depth), next); object {
			items[i] = fmt.Sprintf(`%s"k%d":%s`, space(), i, items[i])
		}
	}
	if !object {
		return "[" + strings.Join(items, ",") + "]"
	}
	style.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return "{" + strings.Join(items, ",") + "}" + space()
}

func TestOnlyContentChangesADigest(t *testing.T) {
	style := rand.New(rand.NewPCG(3, 3))
	for seed := range uint64(rounds) {
		leaves := 0
		value := func(altered int) string {
			leaves = 0
			return spell(rand.New(rand.NewPCG(seed, 0)), style, 4, func() string {
				if leaves++; leaves == altered {
					return "18446744073709551617"
				}
				return "18446744073709551616"
			})
		}
		first := value(0)
		require.Equal(t, SumValue(first), SumValue(value(0)), first)
		require.NotEqual(t, SumValue(first), SumValue(value(1+style.IntN(leaves))), first)
	}
}
