package match

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/terminal"
)

func finder(tb testing.TB, pattern string, writes ...string) *Finder {
	tb.Helper()
	f, err := NewFinder(pattern)
	require.NoError(tb, err)
	for _, text := range writes {
		_, _ = f.Write([]byte(text))
	}
	return f
}

func line(f *Finder) string {
	found, _ := f.Found()
	return found.Line
}

func TestALineIsMatchedAsATerminalShowsItWhereverItIsSplit(t *testing.T) {
	for _, c := range []struct{ pattern, output, want string }{
		{`ready$`, "not yet\nserver ready\nready too\n", "server ready"},
		{`^VITE v5 ready in \d+ ms$`, "\x1b[32m\x1b[1mVITE\x1b[22m v5\x1b[39m \x1b[2mready in \x1b[0m\x1b[1m312\x1b[22m ms\n", "VITE v5 ready in 312 ms"},
		{`^ready$`, "loading...\r\x1b[Kready\n", "ready"},
		{`^ready$`, "loading\rready  \r\n", "ready  "},
		{`^ready$`, "rea_\bdy\n", "ready"},
		{`http://x/$`, "\x1b]8;;http://y\x1b\\http://x/\x1b]8;;\x1b\\\n", "http://x/"},
		{`(?i)error$|nan$`, "loss 0.3\nloss NaN\n", "loss NaN"},
		{`(?i)größe 5$`, "GRÖßE 5\n", "GRÖßE 5"},
		{`port 80$`, "port 8080\n", ""},
		{`\berror\b`, "errors: 0\n", ""},
		{`32m`, "\x1b[32mgreen\n", ""},
		{`a\sb`, "a\nb\n", ""},
	} {
		for cut := range len(c.output) {
			assert.Equal(t, c.want, line(finder(t, c.pattern, c.output[:cut], c.output[cut:])), "%q cut at %d", c.output, cut)
		}
	}
}

func TestALineWithNoNewlineMatches(t *testing.T) {
	require.Equal(t, "Listening on 8080", line(finder(t, `Listening`, "Listening on 8080")))
	f := finder(t, `^Password:$`, "Password: ")
	require.Empty(t, line(f))
	f.Pause()
	require.Equal(t, "Password: ", line(f))
}

func TestAVeryLongLineIsSearchedInBoundedMemory(t *testing.T) {
	f := finder(t, `^b|needle`, "a")
	for range 100 {
		_, _ = f.Write(bytes.Repeat([]byte("b"), 50_000))
		require.LessOrEqual(t, len(f.unfinished), maxLine)
	}
	require.Empty(t, line(f))
	_, _ = f.Write([]byte("nee"))
	_, _ = f.Write([]byte("dle"))
	require.True(t, strings.HasSuffix(line(f), "needle"))
}

func TestAMatchEndsAFewWholeLinesLater(t *testing.T) {
	end := func(writes ...string) int {
		found, _ := finder(t, `hit`, writes...).Found()
		return int(found.End)
	}
	assert.Equal(t, len("a\nhit\nb\n"), end("a\nhit\nb\nhalf"))
	assert.Equal(t, len("a\nhit more\nb\n"), end("a\nhit", " more\nb", "\n"))
	assert.Equal(t, len("hit\n")+2*linesAfter, end("hit\n"+strings.Repeat("b\n", 100), "c\n"))
	assert.Equal(t, len("hit\n"), end("hit\n", strings.Repeat("b", bytesAfter), "\nc\n"))
}

// requireSameAsPlainSearch compares the Finder with drawing and testing every line.
func requireSameAsPlainSearch(t *testing.T, pattern, output string) {
	t.Helper()
	compiled, err := regexp.Compile(pattern)
	if err != nil || len(output) >= maxLine {
		return
	}
	want := false
	for raw := range strings.Lines(output + "\n") {
		want = want || slices.ContainsFunc(strings.Split(terminal.Draw(strings.TrimSuffix(raw, "\n")), "\n"), func(row string) bool {
			return compiled.MatchString(row) || compiled.MatchString(strings.TrimRight(row, " \t"))
		})
	}
	_, got := finder(t, pattern, output+"\n").Found()
	require.Equal(t, want, got, "%q in %q", pattern, output)
}

func TestTheSearchForWordsMissesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 20_000 {
		requireSameAsPlainSearch(t,
			join(5, "a", "b", "ab", "K", "s", "é", "|", "(?i)", "?", "+", "*", "{2}", "(a|bb)", "[ab]", ".", "^", "$", " "),
			join(14, "a", "b", "A", "k", "\u212a", "\u017f", "É", "é", " ", "\n", "\r", "\r\n", "\b", "\x1b[1m", "\x1b[K", "\x1b[2C", "\x00", "\x7f", "\u200b", "\xff", "12345678"))
	}
}

func FuzzTheSearchForWordsMissesNothing(f *testing.F) {
	f.Add(`(?i)err(or)+|nan`, "a\x1b[1mER\x1b[0mROR\r\n")
	f.Fuzz(func(t *testing.T, pattern, output string) { requireSameAsPlainSearch(t, pattern, output) })
}

func TestOnlyWhatThisRunWroteToAFileMatches(t *testing.T) {
	const earlier = "starting\nready 1\n"
	for content, want := range map[string]string{
		earlier + "starting\n":            "",
		earlier + "ready 2\n":             "ready 2",
		"ready 3\n":                       "ready 3",
		"ready 4\nand a much longer line": "ready 4",
		earlier:                           "ready 1",
	} {
		path := filepath.Join(t.TempDir(), "log")
		require.NoError(t, os.WriteFile(path, []byte(earlier), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
		f, mark := finder(t, `ready`), MarkEnd(path)
		require.False(t, f.ReadFile(path, &mark))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.True(t, f.ReadFile(path, &mark))
		assert.Equal(t, want, line(f), content)
		require.False(t, f.ReadFile(path, &mark))
	}
}

func BenchmarkFinder(b *testing.B) {
	for style, format := range map[string]string{"plain": "step %d: loss 0.4312, rate 0.001, 512 samples a second\n", "coloured": "\x1b[32mstep %d\x1b[0m: loss 0.4312, rate 0.001, 512 samples a second\n"} {
		var output []byte
		for i := 0; len(output) < 1<<20; i++ {
			output = fmt.Appendf(output, format, i)
		}
		for _, pattern := range []string{`Listening on`, `Traceback|loss nan`, `(?i)error`, `[A-Z]{5}`} {
			b.Run(style+"/"+pattern, func(b *testing.B) {
				f := finder(b, pattern)
				b.SetBytes(int64(len(output)))
				for b.Loop() {
					_, _ = f.Write(output)
				}
			})
		}
	}
}

func TestFirstLineOfAStream(t *testing.T) {
	got, found, err := FirstLine(iotest.OneByteReader(strings.NewReader("port 8080\nport 80")), `port 80$`)
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, "port 80", got)

	_, found, err = FirstLine(strings.NewReader("nothing\n"), `port`)
	require.NoError(t, err)
	require.False(t, found)

	_, _, err = FirstLine(iotest.ErrReader(os.ErrClosed), `port`)
	require.ErrorIs(t, err, os.ErrClosed)
}
