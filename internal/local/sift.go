package local

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/cause"
	"github.com/rouse/rouse/parts"
)

const (
	// siftStep is the effort between two rests. A job's end waits for at most one step.
	siftStep = 2 << 20
	// siftRest is how many times as long as a step took the rest after it lasts, so that a loud job is not slowed.
	siftRest = 19
	// A log with nothing new is looked at ever more rarely, between these two.
	firstLook, rarestLook = 250 * time.Millisecond, 4 * time.Second
)

var errLogMoved = errors.New("the log is being cut at its cap")

// A sifting searches a job's log for the cause of a failure while the job runs, so that little is
// left to search at its end. It keeps nothing on disk: a new worker starts again from the top.
type sifting struct {
	dir   home.TaskDir
	sieve cause.Sieve
	cut   home.Cut
	// stop returns once the sieve is no longer in use.
	stop func()
}

// sift starts a sifting, which the caller must stop.
func sift(dir home.TaskDir) *sifting {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	s := &sifting{dir: dir, stop: func() { cancel(); <-stopped }}
	go func() {
		defer close(stopped)
		for look, rest := firstLook, firstLook; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(rest):
			}
			began := time.Now()
			if s.step() {
				look, rest = firstLook, siftRest*time.Since(began)
			} else {
				look, rest = min(2*look, rarestLook), look
			}
		}
	}()
	return s
}

// step reports whether more is waiting. After an error it leaves the rest to a later step, or to the job's end.
func (s *sifting) step() (behind bool) {
	log, err := openLog(s.dir.Path(home.LogFile))
	if err != nil {
		return false
	}
	defer log.file.Close()
	done, err := s.sieve.Sift(steadyLog{log.file, s}, log.Size, siftStep)
	if err != nil || done {
		s.followCut()
	}
	return err == nil && !done
}

// followCut takes the sieve back to where the log's cap has moved the output, if it has.
func (s *sifting) followCut() {
	if cut, _ := home.Read[home.Cut](s.dir, home.CutFile); cut != s.cut && !cut.Moving {
		s.cut = cut
		s.sieve.Rewind(cut.Head)
	}
}

// steadyLog refuses a read during which the output moved, as that could join parts of two lines.
type steadyLog struct {
	log io.ReaderAt
	*sifting
}

func (l steadyLog) ReadAt(p []byte, offset int64) (int, error) {
	n, err := l.log.ReadAt(p, offset)
	if cut, _ := home.Read[home.Cut](l.dir, home.CutFile); cut != l.cut {
		return 0, errLogMoved
	}
	return n, err
}

// siftedLog implements cause.Sifted.
type siftedLog struct {
	*os.File
	sifting *sifting
}

// Sieve is called only for a job that did not succeed, so the others do not pay for the look at the cut.
func (l siftedLog) Sieve() *cause.Sieve {
	l.sifting.followCut()
	return &l.sifting.sieve
}

// handOver stops the sifting, and gives what it has found to the job's own log, which is the first.
func (s *sifting) handOver(logs []parts.Log) []parts.Log {
	s.stop()
	if len(logs) == 0 {
		return logs
	}
	if file, ok := logs[0].Content.(*os.File); ok && file.Name() == s.dir.Path(home.LogFile) {
		logs[0].Content = siftedLog{file, s}
	}
	return logs
}
