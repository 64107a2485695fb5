// Command stamp is the benchmark's job and its callback, the same for every
// tool. It sends the time to a socket: as a job just before it exits, and as a
// callback as soon as it starts.
//
//	stamp job PAUSE_MS
//	stamp [anything else]
package main

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

func main() {
	kind := "notified "
	if len(os.Args) == 3 && os.Args[1] == "job" {
		pause, _ := strconv.Atoi(os.Args[2])
		time.Sleep(time.Duration(pause) * time.Millisecond)
		kind = "exited "
	}
	now := time.Now().UnixNano()
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err == nil {
		// The socket lies beside the program, since not every tool passes a callback arguments.
		err = syscall.Sendto(socket, strconv.AppendInt([]byte(kind), now, 10), 0, &syscall.SockaddrUnix{Name: os.Args[0] + ".sock"})
	}
	if err != nil {
		os.Exit(1)
	}
}
