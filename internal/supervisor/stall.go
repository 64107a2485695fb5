package supervisor

import (
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/tail"
	"github.com/rouse/rouse/task"
)

const (
	// promptQuiet is how long a job may be idle after what looks like a prompt.
	promptQuiet = 30 * time.Second
	// A job is idle while it uses no more than a hundredth of a CPU, and this much
	// besides. A loop that sleeps and looks again does not use more.
	idleCPUBase = 200 * time.Millisecond
	// promptBytes is how much of the output's end is read for a prompt.
	promptBytes = 1 << 10
)

// activity is what can be seen of a job from outside.
type activity struct {
	// output changes whenever the job prints.
	output func() int64
	// ending returns the end of what it printed last.
	ending func() string
	// cpu returns the CPU time used so far, and whether a process is running or waiting for a CPU.
	cpu func() (used time.Duration, runnable bool)
}

// awaitStall returns once the job has printed nothing and used no CPU for the
// limit, or for less after a prompt. It returns nil once ended is closed.
// The clock stands still while the machine sleeps, as the job does.
func (a activity) awaitStall(limit time.Duration, ended <-chan struct{}) *Event {
	ticks := time.Tick(max(min(limit, promptQuiet)/10, 10*time.Millisecond))
	var (
		printed            int64
		idleSince, sampled = time.Now(), time.Now()
		cpuBefore          time.Duration
		prompt             *bool
		// slept is set once the job has been seen with no wish for a CPU. On a busy machine, one that works may get very little.
		slept bool
	)
	for {
		select {
		case <-ended:
			return nil
		case <-ticks:
		}
		if now := a.output(); now != printed {
			printed, idleSince, sampled, prompt, slept = now, time.Now(), time.Now(), nil, false
			continue
		}
		if prompt == nil {
			prompt = new(endsInPrompt(a.ending()))
		}
		needed := limit
		if *prompt {
			needed = min(limit, promptQuiet)
		}
		// Reading the CPU time means reading the whole process table, so it is done seldom.
		if due := slept && time.Since(idleSince) >= needed; !due && time.Since(sampled) < needed/5 {
			continue
		}
		cpu, runnable := a.cpu()
		slept = slept || !runnable
		// The sum also falls, where a process that ends takes its time with it.
		if sampled = time.Now(); (cpu - cpuBefore).Abs() > idleCPUBase+needed/100 {
			idleSince, cpuBefore, slept = sampled, cpu, false
		} else if time.Since(idleSince) >= needed && slept {
			return &Event{Kind: Stalled, Quiet: task.Duration(needed), Prompt: *prompt}
		}
	}
}

// endsInPrompt reports whether the output's last line seems to wait for an answer.
func endsInPrompt(raw string) bool {
	text := tail.Draw(raw)
	shown := strings.TrimRight(text, " \t\n")
	line := shown[strings.LastIndexByte(shown, '\n')+1:]
	// These are compiled here, so that no other use of starter pays for them.
	asks := regexp.MustCompile(`(?i)[\[(]y(es)?/n(o)?(/[^\])]*)?[\])]\W*$|\b(press|hit) (any key|\W?enter\b|\W?return\b).*\b(continue|open|confirm|proceed|exit)|\bpress any key\b|\bpass(word|phrase)\b[^:]*:$|^\? \pL`)
	// These endings are common in other lines too, so the cursor must have stayed on the line.
	waits := regexp.MustCompile(`[?:>›]$|\? +[\[(][^\])]*[\])]$|^\((Pdb|gdb|lldb)\)$`)
	return asks.MatchString(line) || (!strings.Contains(text[len(shown):], "\n") && waits.MatchString(line))
}

// activity watches the job's output, and the log that it writes by itself.
func (j *job) activity(logPath, tailPath string) activity {
	newest := func() (path string, stamp int64) {
		for _, candidate := range []string{logPath, tailPath} {
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.ModTime().UnixNano() > stamp {
				path, stamp = candidate, info.ModTime().UnixNano()
			}
		}
		return path, stamp
	}
	return activity{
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
		cpu: func() (time.Duration, bool) { return cpuTime(j.tree(listProcesses())) },
	}
}

func endOfFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-promptBytes), promptBytes))
	return string(end)
}
