package supervisor

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
)

var cutLine = regexp.MustCompile(`\n\[rouse: (\d+) bytes of output were cut here, at the log's cap of \d+\]\n`)

// numbered returns output in which no stretch of some length occurs twice.
func numbered(r *rand.Rand, size int) []byte {
	var output []byte
	for longest := []int{1, 10, 5000}[r.IntN(3)]; len(output) < size; {
		for range 1 + r.IntN(longest) {
			output = append(strconv.AppendInt(output, int64(len(output)), 10), ' ')
		}
		output = append(output, '\n')
	}
	return output
}

func feed(r *rand.Rand, log *cappedLog, output []byte, between func()) {
	for len(output) > 0 {
		n := min(len(output), 1+r.IntN([]int{100, 10_000, 200_000}[r.IntN(3)]))
		log.append(output[:n])
		output = output[n:]
		between()
	}
}

// requireExcerpts checks that text is the output in order, with a stated cut at each gap.
func requireExcerpts(t *testing.T, output, text []byte) {
	t.Helper()
	at := 0
	for i, cuts := 0, cutLine.FindAllSubmatchIndex(text, -1); i <= len(cuts); i++ {
		from, to := 0, len(text)
		if i < len(cuts) {
			to = cuts[i][0]
		}
		if i > 0 {
			from = cuts[i-1][1]
			skip := bytes.Index(output[at:], text[from:to])
			require.GreaterOrEqual(t, skip, 0, "excerpt %d is not in what follows: %.200q", i, text[from:to])
			at += skip
		}
		require.True(t, bytes.HasPrefix(output[at:], text[from:to]), "excerpt %d is not the output's", i)
		at += to - from
	}
	require.Equal(t, len(output), at, "the end is kept")
}

func TestCutKeepsHeadAndEndAndAFollowerItsPlace(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, dir := rand.New(rand.NewPCG(seed, 0)), emptyDir(t)
			limit := home.MinLogCap + r.Int64N(home.MinLogCap)
			log, err := createLog(dir, limit)
			require.NoError(t, err)
			defer log.file.Close()
			output := numbered(r, r.IntN(8*home.MinLogCap))
			var followed bytes.Buffer
			follower := home.LogFollower{Dir: dir, Limit: []int64{0, 7, 5000}[r.IntN(3)]}
			feed(r, log, output, func() {
				require.LessOrEqual(t, log.size, limit)
				if r.IntN(3) == 0 {
					require.NoError(t, follower.CopyTo(&followed))
				}
			})
			for follower.Limit = max(follower.Limit, 1000); follower.Offset < int64(len(output)); {
				before := follower.Offset
				require.NoError(t, follower.CopyTo(&followed))
				require.Greater(t, follower.Offset, before)
			}
			requireExcerpts(t, output, followed.Bytes())

			stored := []byte(read(dir, home.LogFile))
			requireExcerpts(t, output, stored)
			if cut := cutLine.FindSubmatch(stored); cut != nil {
				require.Equal(t, strconv.Itoa(len(output)-len(stored)+len(cut[0])), string(cut[1]), "the cut is stated exactly")
				require.GreaterOrEqual(t, int64(bytes.Index(stored, cut[0])), limit/2)
			}
		})
	}
}

func TestFollowerThatRacesTheCutReadsOnlyOutput(t *testing.T) {
	t.Parallel()
	r, dir := rand.New(rand.NewPCG(1, 0)), emptyDir(t)
	log, err := createLog(dir, home.MinLogCap)
	require.NoError(t, err)
	defer log.file.Close()
	output, fed := numbered(r, 8<<20), make(chan struct{})
	go func() { feed(r, log, output, func() {}); close(fed) }()
	var followed bytes.Buffer
	follower := home.LogFollower{Dir: dir}
	for over := false; !over; {
		select {
		case <-fed:
			over = true
		default:
		}
		require.NoError(t, follower.CopyTo(&followed))
	}
	requireExcerpts(t, output, followed.Bytes())
}

func TestOutputThatTheDiskRefusesKeepsItsEnd(t *testing.T) {
	t.Parallel()
	dir := emptyDir(t)
	log, err := createLog(dir, home.DefaultLogCap)
	require.NoError(t, err)
	log.append([]byte("head\n"))
	require.NoError(t, log.file.Close())
	log.append(append(bytes.Repeat([]byte("line\n"), 100_000), "the result\n"...))
	end := log.unloggedEnd()
	require.Less(t, len(end), 2*maxUnlogged)
	require.Regexp(t, `^\n\[rouse: \d+ bytes of output were lost here, as the disk was full\]\n(line\n)+the result\n$`, string(end))
	require.Equal(t, "head\n", read(dir, home.LogFile))
}
