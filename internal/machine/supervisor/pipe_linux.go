//go:build !portable

package supervisor

import "golang.org/x/sys/unix"

// widen lets a loud job write ahead while its output is being stored.
func (o *output) widen() {
	if job, err := o.pipe.SyscallConn(); err == nil {
		_ = job.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe) })
	}
}
