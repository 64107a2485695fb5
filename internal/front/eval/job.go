package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// latch is a FIFO whose readers block until it is opened, or this process dies.
type latch struct{ writer *os.File }

func newLatch(path string) (*latch, error) {
	if err := syscall.Mkfifo(path, uint32(home.FileMode)); err != nil {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	writer, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &latch{writer}, nil
}

// open removes the FIFO first, so that a reader that comes late fails and does not hang.
func (l *latch) open() {
	_ = os.Remove(l.writer.Name())
	_ = l.writer.Close()
}

// tie returns a shell line whose whole process group is killed when the latch opens.
func (l *latch) tie(line string) string {
	return fmt.Sprintf("( exec 3<%s; { read -r _ <&3 || kill -KILL 0; } & ) >/dev/null 2>&1 </dev/null || exit; %s", program.Quote(l.writer.Name()), line)
}

// job is a task whose job does its work and then waits for its latch.
type job struct {
	id    task.ID
	latch *latch
}

// holdScript runs a job, waits, and ends whatever the job left in the background.
const holdScript = `echo $PPID >"$0.supervisor"; exec 3<"$0"; "$@" 3<&-; code=$?; : >"$0.waiting"; read -r _ <&3; trap '' TERM; kill 0; exit $code`

func newJob(id task.ID, dir string) (*job, error) {
	held, err := newLatch(filepath.Join(dir, string(id)))
	return &job{id: id, latch: held}, err
}

func (j *job) argv(command []string) []string {
	return append([]string{"/bin/sh", "-c", holdScript, j.latch.writer.Name()}, command...)
}

func (j *job) waiting() bool {
	_, err := os.Stat(j.latch.writer.Name() + ".waiting")
	return err == nil
}

func (j *job) supervisorGone() bool {
	text, _ := os.ReadFile(j.latch.writer.Name() + ".supervisor")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return err != nil || syscall.Kill(pid, 0) != nil
}

const poll = 2 * time.Millisecond
