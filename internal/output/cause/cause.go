// Package cause finds why a job failed in its output.
//
// A Sieve keeps the stretches of the log that hold alarms, which are lines that
// sound like a failure. These and the log's end are masked, and make the excerpt.
// Each of its lines gets a role, each failure's title gets its block, and the
// worthiest lines are chosen until the tail is full.
package cause

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// endWindow is how much of the log's end is in the excerpt, alarming or not.
	endWindow = 36 << 10
	// lastEffort bounds the search of what no sieve went through while the job ran.
	lastEffort = 128 << 20
	// minClear is the least that a failed test or an error can weigh if nothing suggests that it was harmless.
	minClear = 0.6
)

// Found is what the output says about a failure. It is masked.
type Found struct {
	// Tail holds the failures and the true end.
	Tail string
	// Line is the likeliest cause in one line. It is empty if the output names none.
	Line string
	// Clear is set if the output by itself shows that something failed, which an error that the job survived does not.
	Clear bool
}

// Sifted is a log whose sieve has been at work while the job ran.
type Sifted interface {
	io.ReaderAt
	Sieve() *Sieve
}

// Find reads the first size bytes of a log, which may be Sifted, and gives a tail of
// at most room bytes. Its cost is bounded, however long the log is.
// If only the search fails, the error comes with the plain tail.
func Find(log io.ReaderAt, size int64, m *secret.Masker, room int) (found Found, err error) {
	plain, err := terminal.Read(log, size, m)
	if err != nil || plain == "" {
		return Found{}, err
	}
	found.Tail = terminal.End(plain, room)
	defer asError(&err)
	sieve := new(Sieve)
	if sifted, ok := log.(Sifted); ok {
		sieve = sifted.Sieve()
	}
	e, unsearched, err := readExcerpt(log, size, m, sieve)
	if err != nil {
		return found, fmt.Errorf("search the job's output: %w", err)
	}
	if len(e) == 0 {
		return found, nil
	}
	e.findBlocks()
	alarming := e.weigh()
	// Joining lines can put a label before a value.
	found.Line = withoutMiddle(terminal.Line(m.Mask(e.headline()), math.MaxInt))
	found.Clear = found.Line != "" && slices.ContainsFunc(e, func(l line) bool { return l.weight >= minClear })
	isWhole := !strings.HasPrefix(plain, terminal.Omitted) && len(plain) <= room
	if isWhole || !alarming && !e.endsInRoutine() && unsearched == 0 {
		return found, nil
	}
	p := layout{excerpt: e, room: room}
	if unsearched > 0 {
		p.note = fmt.Sprintf("[… %s of the output came too fast to be searched …]", humanize.IBytes(uint64(unsearched)))
	}
	p.end, p.endText = e.trueEnd(room)
	found.Tail = p.fit(e.choose(p.end, room-len(p.note)-len(p.endText)-len(terminal.Omitted), maxLines-endLines))
	return found, nil
}

// asError keeps a fault in the reading of arbitrary output from costing a job its notice, or ending the worker.
func asError(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("search the job's output: %v", fault)
	}
}

// readExcerpt finishes the search, and returns how many bytes it had to pass over.
func readExcerpt(log io.ReaderAt, size int64, m *secret.Masker, sieve *Sieve) (e excerpt, unsearched int64, err error) {
	end, endFrom, err := terminal.Ending(log, size, m, endWindow)
	if err != nil {
		return nil, 0, err
	}
	if end == "" {
		// All that the plain tail found lies behind more blanks than the window holds.
		return nil, 0, nil
	}
	if unsearched, err = sieve.finish(log, size, endFrom); err != nil {
		return nil, 0, err
	}
	var parts []string
	whole, joinsEnd := endFrom == 0, false
	for _, s := range sieve.joined() {
		raw := s.raw
		// The end starts with the line after the one that holds endFrom.
		if at := endFrom + sieve.shift - s.position; at < 0 {
			break
		} else if at < int64(len(raw)) {
			raw, joinsEnd = raw[:int(at)+bytes.IndexByte(raw[at:], '\n')+1], true
		}
		whole = whole || s.position == 0
		parts = append(parts, m.Clean(string(raw)))
	}
	if last := len(parts) - 1; joinsEnd && strings.HasPrefix(end, "\n") {
		parts[last] = strings.TrimSuffix(parts[last], "\n") + end
	} else {
		parts = append(parts, strings.TrimPrefix(end, either(endFrom > 0, "\n", "")))
	}
	return parse(parts, whole, m), unsearched, nil
}

// finish searches up to an offset. If that takes too much, it searches on from where it is and
// the last part, as far as it got with half of the effort, and returns how much lies between.
func (s *Sieve) finish(log io.ReaderAt, size, to int64) (unsearched int64, err error) {
	from := s.next
	if err := s.sift(log, size, to, lastEffort/2); err != nil || s.next >= to {
		return 0, err
	}
	unsearched = max(0, to-s.next-(s.next-from))
	s.next += unsearched
	err = s.sift(log, size, to, lastEffort)
	return unsearched + max(0, to-s.next), err
}
