package logview

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/secret"
)

const token = "made-up-token-0123456789"

func logOf(text string) Log {
	return Log{Content: strings.NewReader(text), Size: int64(len(text)), Masker: secret.NewMasker([]string{token})}
}

func textOf(p api.DrawnLog) (text string) {
	for _, row := range p.Rows {
		text += row.Text()
	}
	return text
}

func TestPartsLoseNothingAndShowNoSecretInEitherDirection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, lineEvery := range []int{5, 3000, 1 << 30} {
		var raw strings.Builder
		for i := 0; raw.Len() < 10*partBytes; i++ {
			raw.WriteString([]string{token, "é世", "\x1b[31mred\x1b[0m", fmt.Sprint(i)}[random.IntN(4)] + ";")
			if random.IntN(lineEvery) == 0 {
				raw.WriteString("\n")
			}
		}
		log := logOf(raw.String())
		whole := strings.ReplaceAll(log.Masker.Clean(raw.String()), "\n", "")
		var forwards, backwards string
		for part, err := log.After(0); part.Start < log.Size; part, err = log.After(part.End) {
			require.NoError(t, err)
			forwards += textOf(part)
		}
		for part, err := log.Before(log.Size); part.End > 0; part, err = log.Before(part.Start) {
			require.NoError(t, err)
			backwards = textOf(part) + backwards
		}
		assert.True(t, whole == forwards, "forwards, with a line's end after about %d words", lineEvery)
		assert.True(t, whole == backwards, "backwards, with a line's end after about %d words", lineEvery)
	}
}

func TestColoursCarryOverAndARowWithASecretIsPlain(t *testing.T) {
	part, err := logOf("\x1b[1;31mFAIL\x1b[0m a \x1b[38;5;46mone\ntwo\x1b[m\n10%\r\x1b[94m99%\r\n\x1b[31m" + token + "\n").After(0)
	require.NoError(t, err)
	var rows [][]api.LogSpan
	for _, row := range part.Rows {
		rows = append(rows, row.Spans)
	}
	assert.Equal(t, [][]api.LogSpan{
		{{Text: "FAIL", Colour: "red", Bold: true}, {Text: " a "}, {Text: "one", Colour: "green"}},
		{{Text: "two", Colour: "green"}},
		{{Text: "99%", Colour: "blue"}},
		{{Text: "[masked]"}},
	}, rows)
}

func TestSearch(t *testing.T) {
	filler := strings.Repeat("ok\n", searchBytes)
	long := strings.Repeat("x", 3*searchBytes-3) + "needle" + strings.Repeat("y", partBytes)
	log := logOf(long + "\n" + filler + "\x1b[31mErr\x1b[0mor: " + token + " Refused\n" + filler + "refused, an error\n")
	search := func(query string, from int64) []api.LogHit {
		hits, err := log.Search(t.Context(), WordsOf(query), from, 10)
		require.NoError(t, err)
		for _, hit := range hits {
			part, err := log.Around(hit.At)
			require.NoError(t, err)
			require.Contains(t, textOf(part), strings.Trim(hit.Text, "…"))
		}
		return hits
	}
	hits := search("error REFUSED", 0)
	require.Len(t, hits, 2)
	assert.Equal(t, "Error: [masked] Refused", hits[0].Text)
	assert.Equal(t, hits[1:], search("error", hits[0].At+1))
	assert.Len(t, search("needle", 0), 1)
	assert.Len(t, search("ok", 0), 10)
	assert.Empty(t, search(token[:12], 0))
	assert.Empty(t, search(" ", 0))
}

func FuzzRowsShowExactlyTheMaskedText(f *testing.F) {
	f.Add("\x1b[38;2;1;2;3ma\x1b[48:5:1mb\r\x1b[Kc\n\x1b]0;title\a" + token + "\x1b[")
	f.Fuzz(func(t *testing.T, raw string) {
		log := logOf(raw)
		part, err := log.Before(log.Size)
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(log.Masker.Clean(raw[part.Start:]), "\n", ""), textOf(part))
	})
}

func BenchmarkSearchOf100MB(b *testing.B) {
	for name, line := range map[string]string{"plain": "ok  example.com/shop/package 0.012s\n", "coloured": "\x1b[32m✓\x1b[0m renders the cart \x1b[2m(3 ms)\x1b[0m\n"} {
		b.Run(name, func(b *testing.B) {
			log := logOf(strings.Repeat(line, 100_000_000/len(line)) + "panic: the end\n")
			for b.Loop() {
				hits, _ := log.Search(b.Context(), WordsOf("panic"), 0, 100)
				require.Len(b, hits, 1)
			}
		})
	}
}
