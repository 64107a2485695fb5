package supervisor

import (
	"context"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/match"
	"github.com/rouse/rouse/task"
)

const (
	// tailMarkFile says where the job's own log ended before the job started.
	tailMarkFile = "tail-mark.json"
	// linePoll is how often a log is read that nothing announces the growth of.
	linePoll = 25 * time.Millisecond
	// lineStillness is how long a line with no newline must stand before it counts as whole.
	lineStillness = 500 * time.Millisecond
	// followingLines is how long a match waits for the lines after it, such as a server's address.
	followingLines = 20 * time.Millisecond
)

// lineSearcher looks for a pattern in a job's output, and in the log that the job writes by itself.
type lineSearcher struct {
	tailPath string
	tailMark match.Mark
	// wrote tells of output since the last look.
	wrote chan struct{}

	mu                sync.Mutex
	output, tailLines *match.Finder
	over              bool
}

func newLineSearcher(pattern, tailPath string, tailMark match.Mark) (*lineSearcher, error) {
	output, err := match.NewFinder(pattern)
	if err != nil {
		return nil, task.Refuse(err)
	}
	tailLines, _ := match.NewFinder(pattern)
	return &lineSearcher{tailPath: tailPath, tailMark: tailMark, wrote: make(chan struct{}, 1), output: output, tailLines: tailLines}, nil
}

// Write takes the job's output.
func (s *lineSearcher) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		_, _ = s.output.Write(data)
		select {
		case s.wrote <- struct{}{}:
		default:
		}
	}
	return len(data), nil
}

// look returns the match, if there is one by now. If still is set, a line with no newline counts as whole.
func (s *lineSearcher) look(still bool) (event *Event, tailGrew bool) {
	tailGrew = s.tailPath != "" && s.tailLines.ReadFile(s.tailPath, &s.tailMark)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, finder := range []*match.Finder{s.output, s.tailLines} {
		if still {
			finder.Pause()
		}
		if found, ok := finder.Found(); ok {
			return &Event{Kind: Matched, Match: found, InTailFile: finder == s.tailLines}, tailGrew
		}
	}
	return nil, tailGrew
}

// await returns the first match. Once ended is closed, which says that all the
// output has been written, it looks a last time and returns nil if there is none.
func (s *lineSearcher) await(ended <-chan struct{}) *Event {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.over = true
	}()
	var poll <-chan time.Time
	if s.tailPath != "" {
		poll = time.Tick(linePoll)
	}
	stillness := time.NewTimer(lineStillness)
	for {
		var still, wrote bool
		select {
		case <-ended:
			event, _ := s.look(true)
			return event
		case <-s.wrote:
			wrote = true
		case <-poll:
		case <-stillness.C:
			still = true
		}
		event, tailGrew := s.look(still)
		if event != nil {
			time.Sleep(followingLines)
			if later, _ := s.look(false); later != nil {
				return later
			}
			return event
		}
		if wrote || tailGrew {
			stillness.Reset(lineStillness)
		}
	}
}

// searcherFor prepares for a job's --wake-on, and returns nil if it has none. Call it before the job starts.
func searcherFor(dir home.TaskDir, spec task.Spec) (*lineSearcher, error) {
	var mark match.Mark
	// What an adopted job has already written counts. What an earlier run wrote does not.
	if spec.TailFile != "" && spec.Adopted == nil {
		mark = match.MarkEnd(spec.TailPath())
	}
	if spec.TailFile != "" {
		_ = home.Post(dir, tailMarkFile, mark)
	}
	if spec.WakeOn == "" {
		return nil, nil
	}
	return newLineSearcher(spec.WakeOn, spec.TailPath(), mark)
}

// AwaitLine returns the first line that a pattern matches, also an earlier one. It
// returns nil if isOver reports the task's job over and there was none.
func AwaitLine(ctx context.Context, dir home.TaskDir, spec task.Spec, pattern string, isOver func() bool) (*Event, error) {
	searcher, err := newLineSearcher(pattern, "", match.Mark{})
	if err != nil {
		return nil, err
	}
	// The limit lets a match be seen before the rest of a long log has been read.
	log := home.LogFollower{Dir: dir, Limit: 4 << 20}
	for lastGain := time.Now(); ctx.Err() == nil; {
		// Asked before the copy, so that the last copy has it all.
		over, from := isOver(), log.Offset
		if spec.TailFile != "" && searcher.tailPath == "" {
			if searcher.tailMark, err = home.Read[match.Mark](dir, tailMarkFile); err == nil {
				searcher.tailPath = spec.TailPath()
			}
		}
		searcher.output.SkipTo(log.Offset)
		if err := log.CopyTo(searcher); err != nil {
			return nil, err
		}
		logGrew := log.Offset != from
		event, tailGrew := searcher.look(!logGrew && (over || time.Since(lastGain) > lineStillness))
		if event != nil || (over && !logGrew) {
			return event, nil
		}
		if logGrew || tailGrew {
			lastGain = time.Now()
		}
		if !logGrew {
			time.Sleep(linePoll)
		}
	}
	return nil, ctx.Err()
}
