package supervisor

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/machine/home"
)

const (
	bufferBytes = 32 << 10
	// widePipe is given only to a job that fills the buffer. Pipe memory has a
	// limit per user, which a thousand quiet jobs must not use up.
	widePipe   = 1 << 20
	wideBuffer = widePipe / 4
	// lingerGrace is how long output may trail the job's exit, as it does
	// behind a process substitution.
	lingerGrace = 200 * time.Millisecond
)

// output copies the job's stdout and stderr to its log. The job gets a pipe and
// not the file, because `> /dev/stderr` would truncate a file.
type output struct {
	pipe *os.File
	// searcher sees the output too, if the job has a --wake-on.
	searcher *lineSearcher
	// closed is closed when no process can write any more.
	closed chan struct{}
	// taken counts the bytes taken from the pipe, and storing is set while some are being written.
	taken   atomic.Int64
	storing atomic.Bool

	mu  sync.Mutex
	log *cappedLog
}

func capture(dir home.TaskDir, limit int64, searcher *lineSearcher) (out *output, writeEnd *os.File, err error) {
	log, err := createLog(dir, limit)
	if err != nil {
		return nil, nil, err
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, log.file.Close())
	}
	out = &output{pipe: readEnd, searcher: searcher, log: log, closed: make(chan struct{})}
	go out.copy()
	return out, writeEnd, nil
}

func (o *output) copy() {
	defer close(o.closed)
	for buffer := make([]byte, bufferBytes); ; {
		n, err := o.pipe.Read(buffer)
		if o.store(buffer[:n]); err != nil {
			return
		}
		if n == bufferBytes && len(buffer) == bufferBytes {
			o.widen()
			buffer = make([]byte, wideBuffer)
		}
	}
}

func (o *output) store(data []byte) {
	o.storing.Store(true)
	defer o.storing.Store(false)
	o.taken.Add(int64(len(data)))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log.append(data)
	if o.searcher != nil {
		_, _ = o.searcher.Write(data)
	}
}

// flush waits until all that the job wrote is in the log. A process that the
// job left behind may keep the pipe open for ever, so it does not wait for that.
func (o *output) flush() (size int64, unlogged []byte) {
	if !o.endsWithin(lingerGrace) {
		o.catchUp()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.size, o.log.unloggedEnd()
}

// endsWithin reports whether the last process has closed the pipe by then.
func (o *output) endsWithin(wait time.Duration) bool {
	select {
	case <-o.closed:
		return true
	case <-time.After(wait):
		return false
	}
}

// catchUp covers a slow disk. Whatever the job wrote is stored once the copy is
// idle, or has taken what was on its way and then a whole pipe's worth.
func (o *output) catchUp() {
	for enough := o.taken.Load() + 3*widePipe; o.taken.Load() < enough && (o.storing.Load() || pending(o.pipe)); {
		if o.endsWithin(time.Millisecond) {
			return
		}
	}
}

// pending reports whether a pipe holds something to read, or has ended.
func pending(pipe *os.File) (readable bool) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			var set unix.FdSet
			set.Set(int(fd))
			ready, _ := unix.Select(int(fd)+1, &set, nil, nil, &unix.Timeval{})
			readable = ready > 0
		})
	}
	return readable
}
