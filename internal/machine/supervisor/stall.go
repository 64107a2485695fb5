package supervisor

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/plumbing/regular"
	"github.com/rouse/rouse/task"
)

const (
	// signQuiet is how long a job may be idle once there is a sign of what it is stopped at.
	signQuiet = 30 * time.Second
	// A job is idle while it uses no more than a hundredth of a CPU, and this much
	// besides. A loop that sleeps and looks again does not use more.
	idleCPUBase = 200 * time.Millisecond
	// endingBytes is how much of the output's end is read for a sign.
	endingBytes = 1 << 10
)

// usage is what a job's processes have used so far.
type usage struct {
	cpu time.Duration
	// moved counts the bytes that they have read and written.
	moved int64
	// runnable is set if one of them is running, or waiting for a CPU.
	runnable bool
}

// activity is what can be seen of a job from outside.
type activity struct {
	// output changes whenever the job prints.
	output func() int64
	// ending returns the end of what it printed last.
	ending func() string
	look   func() sight
	// limit is how long the job may be idle with no sign of why.
	limit time.Duration
	// chosen is set if the user gave the limit, and so wants to hear even of a job that only waits.
	chosen bool
	// matched is set once the job has printed its --wake-on line. A server that is ready is meant to be silent.
	matched atomic.Bool
}

// reportStalls announces each kind of stall once, and then that output has resumed, until ended is closed.
func (a *activity) reportStalls(announce func(Event), ended <-chan struct{}) {
	told := map[task.Sign]bool{}
	for {
		event, printed := a.awaitStall(ended)
		if event == nil {
			return
		}
		isNews := !told[event.Sign]
		if told[event.Sign] = true; isNews {
			announce(*event)
		}
		for ticks := a.ticks(); a.output() == printed; {
			select {
			case <-ended:
				return
			case <-ticks:
			}
		}
		if isNews {
			announce(Event{Kind: Resumed})
		}
	}
}

func (a *activity) ticks() <-chan time.Time {
	return time.Tick(max(min(a.limit, signQuiet)/10, 10*time.Millisecond))
}

// awaitStall returns once the job has printed nothing and been idle for the limit,
// or for less after a sign, with the state of its output. It returns nil once ended is closed.
// The clock stands still while the machine sleeps, as the job does.
func (a *activity) awaitStall(ended <-chan struct{}) (*Event, int64) {
	var (
		printed            int64
		idleSince, sampled = time.Now(), time.Now()
		before             usage
		ending             *string
		sign               task.Sign
		// slept is set once the job has been seen with no wish for a CPU. On a busy machine, one that works may get very little.
		slept bool
	)
	needed := func() time.Duration {
		if sign == "" {
			return a.limit
		}
		return min(a.limit, signQuiet)
	}
	for ticks := a.ticks(); ; {
		select {
		case <-ended:
			return nil, 0
		case <-ticks:
		}
		if now := a.output(); now != printed {
			printed, idleSince, sampled, ending, slept = now, time.Now(), time.Now(), nil, false
			continue
		}
		if ending == nil {
			ending = new(a.ending())
			sign = signIn(*ending)
		}
		// A look means reading the whole process table, so it is done seldom.
		if due := slept && time.Since(idleSince) >= needed(); !due && time.Since(sampled) < needed()/5 {
			continue
		}
		seen := a.look()
		sign, sampled, slept = seen.confirm(sign, *ending), time.Now(), slept || !seen.runnable
		// The sums also fall, where a process that ends takes its part with it.
		works := (seen.cpu - before.cpu).Abs() > idleCPUBase+needed()/100
		waits := !seesWaits || seen.waits || seen.watches || seen.moved != before.moved
		if spared := sign == "" && (a.matched.Load() || waits && !a.chosen); works || spared {
			idleSince, before, slept = sampled, seen.usage, false
		} else if time.Since(idleSince) >= needed() && slept {
			event := &Event{Kind: Stalled, Quiet: task.Duration(needed()), Sign: sign}
			if sign == task.SignEditor {
				event.Editor = seen.editor
			} else if sign == "" && seen.readsInput {
				event.Sign = task.SignInput
			}
			return event, printed
		}
	}
}

// activity watches the job's output, and the log that it writes by itself.
func (j *job) activity(logPath, tailPath string) *activity {
	newest := func() (path string, stamp int64) {
		for _, candidate := range []string{logPath, tailPath} {
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.ModTime().UnixNano() > stamp {
				path, stamp = candidate, info.ModTime().UnixNano()
			}
		}
		return path, stamp
	}
	return &activity{
		output: func() int64 {
			_, stamp := newest()
			if j.output != nil {
				// Output that a full disk refuses is output too.
				stamp += j.output.taken.Load()
			}
			return stamp
		},
		ending: func() string {
			path, _ := newest()
			return endOfFile(path)
		},
		look: j.look, limit: j.spec.StallOrDefault().Std(), chosen: j.spec.Stall > 0,
	}
}

func endOfFile(path string) string {
	file, info, err := regular.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-endingBytes), endingBytes))
	return string(end)
}
