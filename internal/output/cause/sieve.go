package cause

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// A stretch is an alarm with this much of the output before and after it. The first error of its kin gets twice as much after it.
	bytesBefore, bytesAfter = 1536, 2560
	// An alarm this near to the one that a stretch was kept for needs no stretch of its own.
	sharedBytes  = 1024
	maxStretches = 48
	// A longer line is data, or frames of a progress bar.
	maxAlarmBytes = 16 << 10
	// keptAlike is how many alarms of one shape are kept. Titles differ by what follows them, so they have no such limit.
	keptAlike = 2 * fewAlike
	maxShapes = 8 << 10
	chunkSize = 256 << 10
	// Effort is counted in bytes searched. Judging a line takes as long as searching judgingEffort bytes.
	judgingEffort = 1024
)

var hintMatcher = sync.OnceValue(newMatcher)

// A Sieve goes through a log once, and keeps the stretches that are likeliest to
// hold the cause of a failure. Its memory is bounded. The zero value is ready for use.
type Sieve struct {
	// next is the offset in the log up to which it has been searched.
	next int64
	// shift turns an offset into a position, which grows even when the log is cut.
	shift     int64
	stretches []stretch
	seen      map[shape]int
}

// A stretch is whole lines of raw output, not yet masked.
type stretch struct {
	position, alarm int64
	raw             []byte
	rank            float64
}

func (s stretch) end() int64 { return s.position + int64(len(s.raw)) }

// Sift goes on through the first size bytes of a log that is still growing. It stops after the given
// effort, which is the bytes to search, or fewer if they hold many alarms. It reports whether it caught up.
func (s *Sieve) Sift(log io.ReaderAt, size, effort int64) (done bool, err error) {
	defer asError(&err)
	// What follows an alarm must have been written before its stretch is taken.
	to := size - maxAlarmBytes - 2*bytesAfter
	err = s.sift(log, size, to, effort)
	return s.next >= to, err
}

// Rewind tells the sieve that the log has been rewritten from an offset on.
func (s *Sieve) Rewind(offset int64) {
	if s.next > offset {
		s.shift, s.next = s.shift+s.next-offset+chunkSize, offset
	}
}

// sift searches up to the offset to, in a log of the given size.
func (s *Sieve) sift(log io.ReaderAt, size, to, effort int64) error {
	var buffer []byte
	for s.next < to && effort > 0 {
		if buffer == nil {
			buffer = make([]byte, min(chunkSize, size-s.next))
		}
		chunk, err := terminal.ReadAt(log, buffer[:min(int64(len(buffer)), size-s.next, to-s.next+maxAlarmBytes)], s.next)
		if err != nil || len(chunk) == 0 {
			return err
		}
		if end := bytes.LastIndexByte(chunk, '\n'); end >= 0 {
			chunk = chunk[:end+1]
		}
		judging, err := s.search(log, size, chunk)
		if err != nil {
			return err
		}
		s.next += int64(len(chunk))
		effort -= int64(len(chunk)) + judging
	}
	return nil
}

// search keeps the alarms in the chunk that starts at s.next, and returns the effort of judging its lines.
func (s *Sieve) search(log io.ReaderAt, size int64, chunk []byte) (effort int64, err error) {
	matcher := hintMatcher()
	for from := 0; err == nil; {
		hint := matcher.next(chunk[from:])
		if hint == none {
			break
		}
		if hint += from; isFalseHint(chunk, hint) {
			from, effort = hint+1, effort+judgingEffort/16
			continue
		}
		start := bytes.LastIndexByte(chunk[:hint], '\n') + 1
		length := bytes.IndexByte(chunk[hint:], '\n')
		if length < 0 {
			break
		}
		if from = hint + length; from-start > maxAlarmBytes {
			continue
		}
		effort += judgingEffort
		if rank := s.rank(string(chunk[start:min(from, start+4*maxJudged)])); rank > 0 {
			err = s.keep(log, size, s.next+int64(start), s.next+int64(from), rank)
		}
	}
	return effort, err
}

// rank says how much a raw line is worth keeping. The first of its shape is worth most.
func (s *Sieve) rank(raw string) float64 {
	raw = strings.TrimRight(raw, "\r")
	text := withoutStamp(withoutColour(withoutColour(raw[strings.LastIndexByte(raw, '\r')+1:], "\x1b"), spelledEscape))
	r := roleOf(strings.TrimSpace(text))
	// Whether a prefix is a runner's is not known yet, so the line is judged both ways.
	if name, rest := prefixOf(text); name != "" && r != passing && r < diagnostic {
		behind := roleOf(strings.TrimSpace(rest))
		r = either(behind == passing, passing, max(r, behind))
	}
	// The line above this frame is a finding, whatever its words.
	if r == frame && strings.Contains(text, "--> ") {
		r = complaint
	}
	if !r.alarms() {
		return 0
	}
	if s.seen == nil || len(s.seen) > maxShapes {
		s.seen = map[shape]int{}
	}
	alike := shapesOf(text)
	same, kin := s.seen[alike.same], s.seen[^alike.kin]
	s.seen[alike.same]++
	s.seen[^alike.kin]++
	if same >= keptAlike && r < title {
		return 0
	}
	// Nothing else says so surely that the job has failed here, and not just logged an error.
	weight := either(r == title, 1.1, r.weight())
	return weight / math.Sqrt(float64(1+same+kin))
}

// keep takes the stretch around the line log[from:to], unless it is full of better ones.
func (s *Sieve) keep(log io.ReaderAt, size, from, to int64, rank float64) error {
	if n := len(s.stretches); n > 0 {
		if last := &s.stretches[n-1]; to+s.shift-last.alarm < sharedBytes {
			last.rank = max(last.rank, rank)
			return nil
		}
	}
	if len(s.stretches) == maxStretches {
		// Among equals one from the middle goes, since first and last errors matter most.
		worst := maxStretches / 3
		for i, kept := range s.stretches {
			if kept.rank < s.stretches[worst].rank {
				worst = i
			}
		}
		if rank < s.stretches[worst].rank {
			return nil
		}
		s.stretches = slices.Delete(s.stretches, worst, worst+1)
	}
	start := max(0, from-bytesBefore)
	raw, err := terminal.ReadAt(log, make([]byte, min(size, to+either[int64](rank >= 1, 2, 1)*bytesAfter)-start), start)
	if err != nil {
		return err
	}
	// A line that is cut may hold part of a secret, which masking would not know.
	if partial := bytes.IndexByte(raw, '\n') + 1; start > 0 {
		raw, start = raw[partial:], start+int64(partial)
	}
	raw = raw[:bytes.LastIndexByte(raw, '\n')+1]
	s.stretches = append(s.stretches, stretch{position: start + s.shift, alarm: from + s.shift, raw: raw, rank: rank})
	return nil
}

// joined returns the stretches, with those that touch made one.
func (s *Sieve) joined() []stretch {
	var joined []stretch
	for _, next := range s.stretches {
		n := len(joined)
		if n == 0 || next.position > joined[n-1].end() {
			next.raw = slices.Clip(next.raw)
			joined = append(joined, next)
		} else if last := &joined[n-1]; next.end() > last.end() {
			last.raw = append(last.raw, next.raw[last.end()-next.position:]...)
		}
	}
	return joined
}
