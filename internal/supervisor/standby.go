package supervisor

import (
	"os"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/inherit"
)

// A supervisor stands by when the caller of `run` has started it, because the
// worker could not give the job the caller's priority, limits or groups. It waits
// on a FIFO in the task's directory until the worker says that the job is due.

const (
	standbyFlag = "--standby"
	// standbyFD is the FIFO, which the caller opens so that no word from the worker can be missed.
	standbyFD   = 3
	standbyPoll = 500 * time.Millisecond
	// standbyPatience is how long a supervisor that stands by has to make its claim.
	standbyPatience = 10 * time.Second
)

// Announce tells callers what this process can pass on to the jobs that it launches.
func Announce(h home.Home) error { return h.WriteOrigin(inherit.Self()) }

// awaitCall reports whether the worker has called for the job. It gives up once the
// task has been refused, or has ended without a launch.
func awaitCall(dir home.TaskDir) bool {
	syscall.CloseOnExec(standbyFD)
	fifo, called := os.NewFile(standbyFD, home.StandbyFIFO), make(chan struct{})
	go func() {
		_, _ = fifo.Read(make([]byte, 1))
		close(called)
	}()
	for {
		select {
		case <-called:
			return true
		case <-time.After(standbyPoll):
		}
		own, err := fifo.Stat()
		if err != nil || own.Sys().(*syscall.Stat_t).Nlink == 0 {
			return false
		}
		// Until the worker admits the task, the FIFO is still where the caller staged it.
		if dir.Has(home.StandbyFIFO) && (dir.Has(home.LaunchClaim) || !dir.Has(home.CallerFile)) {
			return false
		}
	}
}

// callStandby has a supervisor that stands by launch the job, and reports whether the claim is made.
func callStandby(dir home.TaskDir) bool {
	fifo, err := os.OpenFile(dir.Path(home.StandbyFIFO), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer fifo.Close()
	for deadline := time.Now().Add(standbyPatience); !dir.Has(home.LaunchClaim); time.Sleep(contendedPause) {
		// Each further write shows whether the supervisor is still there.
		if _, err := fifo.Write([]byte{1}); err != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
