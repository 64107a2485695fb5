package cause

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/scan"
	"github.com/rouse/rouse/tests/sample"
)

// find checks what must hold for every log.
func find(t *testing.T, log string, secrets ...string) Found {
	t.Helper()
	m := secret.NewMasker(secrets)
	found, err := Find(strings.NewReader(log), int64(len(log)), m, terminal.MaxBytes)
	require.NoError(t, err)
	require.LessOrEqual(t, len(found.Tail), terminal.MaxBytes)
	require.Less(t, strings.Count(found.Tail, "\n"), maxLines)
	require.True(t, utf8.ValidString(found.Tail) && utf8.ValidString(found.Line))
	require.NotContains(t, found.Line, "\n")
	plain, err := terminal.Read(strings.NewReader(log), int64(len(log)), m)
	require.NoError(t, err)
	last := plain[strings.LastIndexByte(plain, '\n')+1:]
	require.True(t, strings.HasSuffix(found.Tail, last[max(0, len(last)-1000):]), "the true end is kept:\n%s", found.Tail)
	return found
}

const (
	passes       = "ok  \texample.com/shop/errors%d\t0.012s\n"
	failure      = "--- FAIL: TestAuth (0.00s)\n    auth_test.go:12: got 401, want 200\n"
	madeUpSecret = "s3cr3t-Zq81-value-77"
)

func TestTheCauseIsInTheNotice(t *testing.T) {
	for name, c := range map[string]struct{ recording, givesWay string }{
		"go test -v with one failure among many passes": {"gov-early", "--- PASS"},
		"pytest -v with 38 failures":                    {"pytestv-many", "PASSED"},
		"mocha under c8 with 60 files":                  {"c8-early", "m30roster.js"},
		"bun test --coverage with 60 files":             {"bun-early", "m30roster.js"},
		"Maven with a failure in module 1 of 40":        {"maven40-early", "SKIPPED"},
	} {
		t.Run(name, func(t *testing.T) {
			r := load(t, "testdata/tuning/"+c.recording+".json.gz")
			found := find(t, r.Log)
			require.Empty(t, r.missing(found.Tail), found.Tail)
			require.True(t, scan.ContainsAny(found.Line, r.Messages...), found.Line)
			require.Contains(t, r.Log, c.givesWay)
			require.NotContains(t, found.Tail, c.givesWay)
		})
	}
}

func TestFortyFailuresShowTheirOneCauseOnceAndAnotherCauseToo(t *testing.T) {
	same := "--- FAIL: TestCase%[1]d (0.00s)\n    db_test.go:%[1]d: the store is closed\n"
	found := find(t, sample.Numbered(same, 20)+failure+strings.ReplaceAll(sample.Numbered(same, 20), "Case", "Other")+sample.Numbered(passes, 100))
	require.Equal(t, 1, strings.Count(found.Tail, "the store is closed"), found.Tail)
	require.Contains(t, found.Tail, "--- FAIL: TestCase1 (0.00s)\n    db_test.go:1: the store is closed\n[… 39 more like this …]\n")
	require.Contains(t, found.Tail, failure)
}

func TestLookAlikeLinesFoldAndLeaveTheLastWords(t *testing.T) {
	found := find(t, sample.Numbered("copying %d\n", 100)+"no config at deploy.pl line 3.\n"+sample.Numbered("removing part %d\n", 70))
	require.Contains(t, found.Tail, "no config at deploy.pl line 3.\n")
	require.Less(t, strings.Count(found.Tail, "removing"), 5)
	require.Empty(t, found.Line, "nothing in the output says that it is an error")

	found = find(t, "error: no config\n"+sample.Numbered("removing part %d\n", 70))
	require.Equal(t, "error: no config\nremoving part 1\n[… 66 more like this …]\nremoving part 68\nremoving part 69\nremoving part 70", found.Tail)
}

func TestACountOfLookAlikeLinesIsExactOrSaysAtLeast(t *testing.T) {
	for _, each := range []int{70, 1500, 2500, 15_000} {
		steps := sample.Numbered("processing record %d of the nightly import\n", each)
		found := find(t, steps+"error: the disk is full\n"+steps)
		_, after, _ := strings.Cut(found.Tail, "the disk is full\n")
		mark := regexp.MustCompile(`\[… (at least )?(\d+) more like this`).FindStringSubmatch(after)
		require.NotNil(t, mark, found.Tail)
		count, _ := strconv.Atoi(mark[2])
		if hidden := each - strings.Count(after, "processing"); mark[1] == "" {
			require.Equal(t, hidden, count, found.Tail)
		} else {
			require.LessOrEqual(t, count, hidden, found.Tail)
		}
	}
}

func TestRunsOfBlankLinesShrink(t *testing.T) {
	found := find(t, "error: no config\n"+sample.Numbered(passes, 50)+"almost"+strings.Repeat("\n", 500)+"done\n")
	require.True(t, strings.HasSuffix(found.Tail, "almost\n\n\ndone"), found.Tail)
}

func TestOutputWithNoAlarmOrThatFitsIsLeftAsItIs(t *testing.T) {
	require.Equal(t, Found{Tail: terminal.Omitted + strings.TrimPrefix(sample.Numbered("\n%d", 41), "\n1\n2")}, find(t, sample.Numbered("%d\n", 41)))
	require.Equal(t, Found{Tail: failure + "FAIL", Line: "TestAuth: auth_test.go:12: got 401, want 200", Clear: true}, find(t, failure+"FAIL\n"))
	require.Equal(t, Found{}, find(t, "\n\n"))
}

// Each line of the log is numbered, so a line of the tail tells where it is from.
func TestEveryCutIsMarked(t *testing.T) {
	kinds := []string{
		"ok  pkg%d", "--- FAIL: Test%d", "    a_test.go:%d: got 1", "error: thing %d", "step %d", "  at f (a.js:%d:1)", "%d failed, 2 passed",
		"a | b | c | %d", "ValueError: %d " + strings.Repeat("long ", 30), "cannot open %d", "Expected: %d", "exit status %d",
	}
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		var log strings.Builder
		index := map[string]int{}
		for n := 1 + r.IntN([]int{60, 600, 12_000}[seed%3]); len(index) < n; {
			kind := kinds[r.IntN(len(kinds))]
			for range 1 + r.IntN([]int{2, 300}[r.IntN(8)/7]) {
				text := strings.TrimSpace(fmt.Sprintf(kind, len(index)+1))
				index[text] = len(index)
				log.WriteString(text + "\n")
			}
		}
		found := find(t, log.String())
		previous, marked := none, false
		for text := range strings.SplitSeq(found.Tail, "\n") {
			if strings.HasPrefix(text, "[…") {
				marked = true
				continue
			}
			at, ok := index[text]
			require.True(t, ok && at > previous && (marked || at == previous+1), "seed %d, at %q in\n%s", seed, text, found.Tail)
			previous, marked = at, false
		}
		require.Equal(t, len(index)-1, previous, "seed %d", seed)
	}
}

func TestTheLogReadsTheSameHoweverItIsSaved(t *testing.T) {
	log := sample.Numbered(passes, 2000) + failure + sample.Numbered(passes, 2000)
	want := find(t, log)
	require.Contains(t, want.Tail, failure)
	for name, variant := range map[string]string{
		"CRLF":             strings.ReplaceAll(log, "\n", "\r\n"),
		"BOM":              "\ufeff" + log,
		"colour":           strings.ReplaceAll(log, "FAIL", "\x1b[1;31mFAIL\x1b[0m"),
		"colour, spelled":  strings.ReplaceAll(log, "FAIL", "^[[31mFAIL^[[0m"),
		"behind a bar":     strings.ReplaceAll(log, "--- FAIL", "10%\r20%\r\x1b[K--- FAIL"),
		"no final newline": strings.TrimSuffix(log, "\n"),
	} {
		require.Equal(t, want, find(t, variant), name)
	}
}

func TestSecretsAreMaskedBeforeAnythingIsCut(t *testing.T) {
	for name, printed := range map[string]string{
		"whole":             madeUpSecret,
		"split by colour":   madeUpSecret[:9] + "\x1b[1m" + madeUpSecret[9:],
		"by spelled colour": madeUpSecret[:5] + "^[[1m" + madeUpSecret[5:10] + "^[[1m" + madeUpSecret[10:15] + "^[[1m" + madeUpSecret[15:],
	} {
		for _, pad := range []int{0, maxLine*3/5 - 25, maxLine*2/5 - 5} {
			found := find(t, sample.Numbered(passes, 2000)+"error: "+strings.Repeat("x", pad)+" "+printed+strings.Repeat(" y", pad)+"\n"+sample.Numbered(passes, 2000), madeUpSecret)
			require.Contains(t, found.Line, "error: ", name)
			require.NotContains(t, found.Tail+found.Line, madeUpSecret[:5], name)
		}
	}
	// The edges of a stretch fall within these lines.
	for pad := range len(madeUpSecret) {
		around := strings.Repeat("using "+strings.Repeat(madeUpSecret+" ", 40)+"\n", 10)
		found := find(t, around+"error: "+strings.Repeat("x", pad)+"\n"+around+sample.Numbered(passes, 2000), madeUpSecret)
		require.Contains(t, found.Tail, "[masked]")
		require.NotRegexp(t, `s3cr|Zq81|-77`, found.Tail)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(failure, "ok\n", uint8(50))
	f.Add("2025-03-04T10:00:00Z E   x\n___ a ___\n", "a\tb\t[10:00:00] #1 0.5 Error: \x1b[A\xff\r", uint8(200))
	f.Add("  1) a\n b:\n\nthread 'x' panicked at a.rs:1:2:\n", "web-1 | ^[[1m● 3 failed\n", uint8(9))
	f.Fuzz(func(t *testing.T, once, repeated string, times uint8) {
		find(t, once+strings.Repeat(repeated, min(int(times)*int(times), (100<<10)/(len(repeated)+1)))+once)
	})
}
