package cause

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/tests/sample"
)

// hugeLog repeats a filler, with texts at some offsets, and counts what is read.
type hugeLog struct {
	filler     string
	texts      map[int64]string
	size, read int64
	sieve      Sieve
}

func newHugeLog(filler string, size int64, texts map[int64]string) *hugeLog {
	return &hugeLog{filler: strings.Repeat(filler, 1+(64<<10)/len(filler)), size: size, texts: texts}
}

func (l *hugeLog) Sieve() *Sieve { return &l.sieve }

func (l *hugeLog) ReadAt(p []byte, offset int64) (int, error) {
	l.read += int64(len(p))
	for n := 0; n < len(p); {
		n += copy(p[n:], l.filler[(offset+int64(n))%int64(len(l.filler)):])
	}
	for at, text := range l.texts {
		if at < offset+int64(len(p)) && at+int64(len(text)) > offset {
			copy(p[max(0, at-offset):], text[max(0, offset-at):])
		}
	}
	return len(p), nil
}

func (l *hugeLog) find(tb testing.TB) Found {
	tb.Helper()
	found, err := Find(l, l.size, nil, terminal.MaxBytes)
	require.NoError(tb, err)
	return found
}

func TestAFailureIsFoundWhereverItIs(t *testing.T) {
	const size = 1 << 20
	for _, edge := range []int64{100, chunkSize, size - endWindow} {
		for at := edge - 100; at < edge+40; at += 7 {
			found := newHugeLog("ok  pkg\n", size, map[int64]string{at: "\n" + failure}).find(t)
			require.Equal(t, 1, strings.Count(found.Tail, failure), "at %d:\n%s", at, found.Tail)
		}
	}
}

func TestAFailureIsFoundAmongThousandsOfHarmlessErrors(t *testing.T) {
	var filler strings.Builder
	for a := range strings.FieldsSeq("red green blue grey pink black white brown") {
		for b := range strings.FieldsSeq("fox dog cat owl bee ant elk cow hen pig") {
			filler.WriteString("error: no " + a + " " + b + "\n" + sample.Numbered(passes, 40))
		}
	}
	found := newHugeLog(filler.String(), 8<<20, map[int64]string{3 << 20: "\n" + failure}).find(t)
	require.Contains(t, found.Tail, failure)
	require.Contains(t, found.Line, "got 401")
}

func TestTheCostOfAHugeLogIsBounded(t *testing.T) {
	for _, filler := range []string{"line\n", "\rframe", "x", "error: again\n", "--- FAIL: TestAgain\n"} {
		const size = 100 << 30
		log := newHugeLog(filler, size, map[int64]string{0: "panic: early\n", size - 1<<20: "\npanic: late\n", size - 8: "\nresult\n"})
		found := log.find(t)
		require.Regexp(t, `(?s)^\[… 100 GiB of the output came too fast to be searched …\]\npanic: early\n.*panic: late\n.*result$`, found.Tail, filler)
		require.Less(t, log.read, int64(2*lastEffort), filler)
	}
}

func TestALogThatWasSiftedAsItGrewCountsWholeAndLeavesLittleToDo(t *testing.T) {
	const size = 3 * lastEffort / 2
	log := newHugeLog("ok  pkg\n", size, map[int64]string{size / 2: "\n" + failure})
	for grown := int64(0); grown <= size; grown += size / 16 {
		done, err := log.sieve.Sift(log, grown, size)
		require.True(t, done && err == nil)
	}
	log.read = 0
	found := log.find(t)
	require.Contains(t, found.Tail, failure)
	require.NotContains(t, found.Tail, "too fast")
	require.Less(t, log.read, int64(100<<10))
}

type brokenLog struct{ io.ReaderAt }

func (l brokenLog) ReadAt(p []byte, offset int64) (int, error) {
	if offset == 0 {
		return 0, io.ErrClosedPipe
	}
	return l.ReaderAt.ReadAt(p, offset)
}

func TestALogThatCannotBeReadIsAnError(t *testing.T) {
	found, err := Find(brokenLog{newHugeLog("line\n", 1<<20, nil)}, 1<<20, nil, terminal.MaxBytes)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.Contains(t, found.Tail, "line\nline")
}

func BenchmarkFind(b *testing.B) {
	quiet := "ok  \texample.com/shop/cart\t0.012s\n"
	for _, c := range []struct {
		name, filler string
		size         int64
		sifted       bool
	}{
		{"short", quiet, 200, false},
		{"1MiB", quiet, 1 << 20, false},
		{"1MiB of failures", load(b, "testdata/tuning/pytestv-many.json.gz").Log, 1 << 20, false},
		{"1GiB sifted", quiet, 1 << 30, true},
		{"2GiB at once", quiet, 2 << 30, false},
		{"2GiB of errors at once", "error: the store is closed\n", 2 << 30, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			log := newHugeLog(c.filler, c.size, map[int64]string{c.size / 2: "\n" + failure})
			if c.sifted {
				_, err := log.sieve.Sift(log, c.size, 2*c.size)
				require.NoError(b, err)
			}
			start := log.sieve
			for b.Loop() {
				log.sieve = start
				log.find(b)
			}
		})
	}
}
