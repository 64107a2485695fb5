//go:build !portable

package supervisor

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a loud job write ahead while its output is being stored.
func (o *output) widen() {
	if job, err := o.pipe.SyscallConn(); err == nil {
		_ = job.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe) })
	}
}

// pour stores a loud job's output without copying it through this process,
// until it ends or the kernel declines. The pages pass through a second pipe,
// since a splice to the file would lock the job out of its own while it writes.
func (o *output) pour() {
	relay, relayIn, err := os.Pipe()
	if err != nil {
		return
	}
	defer relay.Close()
	defer relayIn.Close()
	job, err := o.pipe.SyscallConn()
	if err != nil {
		return
	}
	from, to := int(relay.Fd()), int(relayIn.Fd())
	_, _ = unix.FcntlInt(uintptr(to), unix.F_SETPIPE_SZ, widePipe/4)
	for {
		var taken int64
		_ = job.Read(func(fd uintptr) bool {
			taken, err = unix.Splice(int(fd), nil, to, nil, o.log.maxWrite(), unix.SPLICE_F_NONBLOCK)
			return !errors.Is(err, unix.EAGAIN)
		})
		if taken <= 0 {
			return
		}
		o.store(taken, func() {
			refused := make([]byte, taken-o.log.splice(from, taken))
			_, _ = io.ReadFull(relay, refused)
			o.log.append(refused)
		})
	}
}

// splice appends what it can of the n bytes in a pipe, and returns how many that was.
func (l *cappedLog) splice(pipe int, n int64) (moved int64) {
	if l.lost > 0 || !l.admits(n) {
		return 0
	}
	for moved < n {
		offset := l.size
		written, err := unix.Splice(pipe, nil, int(l.file.Fd()), &offset, int(n-moved), 0)
		if err != nil || written == 0 {
			break
		}
		moved, l.size = moved+written, l.size+written
	}
	return moved
}
