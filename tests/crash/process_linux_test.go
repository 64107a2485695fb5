package crash

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/tests/rig"
)

// What the command lines of the home's processes hold.
const (
	aWorker     = "/worker --log-file"
	aGuard      = "/starter guard"
	aSupervisor = "/starter supervise"
	aDispatch   = "/starter run"
)

func (w *world) supervisorOf(j *job) string { return aSupervisor + " " + w.home().Task(j.id).Path() }

// find returns the processes of this home, and so of this test, whose command lines hold what.
func (w *world) find(what string) []int {
	var pids []int
	for pid, argv := range w.Processes() {
		if strings.Contains(argv, what) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// signal takes hold of each PID before it checks whose it is, since a soak goes through all PIDs.
func (w *world) signal(signal syscall.Signal, pids ...int) {
	for _, pid := range pids {
		process, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		if environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(environ, []byte("ROUSE_HOME="+w.State+"\x00")) {
			_ = process.Signal(signal)
		}
		_ = process.Release()
	}
}

// kill reports whether there was anything to kill.
func (w *world) kill(what string) bool {
	pids := w.find(what)
	w.signal(syscall.SIGKILL, pids...)
	return len(pids) > 0
}

// pause stops processes, and returns what lets them go on, or nil if there were none.
func (w *world) pause(what string) (resume func()) {
	pids := w.find(what)
	if len(pids) == 0 {
		return nil
	}
	w.signal(syscall.SIGSTOP, pids...)
	return func() { w.signal(syscall.SIGCONT, pids...) }
}

// powerOff ends every process of the home at once: none sees another die.
func (w *world) powerOff() {
	frozen := map[int]bool{}
	for more := true; more; {
		more = false
		for _, pid := range w.find("") {
			if !frozen[pid] {
				frozen[pid], more = true, true
				w.signal(syscall.SIGSTOP, pid)
			}
		}
	}
	// A process that is in the middle of an exec shows no environment for a moment.
	for range 3 {
		rig.Eventually(w.T, "the home's processes to die", func() bool { return !w.kill("") })
	}
}

// reboot gives the PID of each job that was running to a bystander. One
// `daemon start` then stands for the user's service.
func (w *world) reboot(variant int) { w.rebootAfter(func() {}, variant) }

// rebootAfter calls whileOff when no process is left.
func (w *world) rebootAfter(whileOff func(), variant int) {
	w.power.Lock()
	defer w.power.Unlock()
	w.powerOff()
	whileOff()
	for _, j := range w.all() {
		if dir := w.home().Task(j.id); dir.Has(home.LaunchClaim) && !dir.Has(home.ExitFile) {
			j.orphaned.Store(true)
			w.reusePID(dir, variant)
			variant++
		}
	}
	w.Must("daemon", "start")
}

// jobRecord is the supervisor's note of a job's process.
type jobRecord struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
	Boot  string `json:"boot"`
}

func (w *world) reusePID(dir home.TaskDir, variant int) {
	record, err := home.Read[jobRecord](dir, home.JobFile)
	if err != nil {
		return
	}
	if w.bystanders == nil {
		w.bystanders = []*bystander{w.newBystander("exec cat"), w.newBystander("exec 3<&0; cat <&3 &")}
	}
	switch leader, daemon := w.bystanders[0], w.bystanders[1]; variant % 3 {
	case 0: // Another boot, in which even the start time is the same.
		record = jobRecord{PID: leader.pid, Start: leader.start, Boot: "another boot"}
	case 1:
		record.PID, record.Start = leader.pid, leader.start-1
	case 2: // The PID went to a daemon's parent, and still names the daemon's session.
		record.PID, record.Start = daemon.pid, daemon.start-1
	}
	data, _ := json.Marshal(record)
	require.NoError(w.T, os.WriteFile(dir.Path(home.JobFile), data, 0o600))
}

// bystander is a process of the test's own, outside the home. It echoes until it is signalled.
type bystander struct {
	pid   int
	start uint64
	in    io.Writer
	out   *bufio.Reader
}

func (w *world) newBystander(script string) *bystander {
	stdin, in, err := os.Pipe()
	require.NoError(w.T, err)
	out, stdout, err := os.Pipe()
	require.NoError(w.T, err)
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Stdin, cmd.Stdout, cmd.Env, cmd.SysProcAttr = stdin, stdout, []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setsid: true}
	require.NoError(w.T, cmd.Start())
	_, _ = stdin.Close(), stdout.Close()
	w.T.Cleanup(func() { _, _ = in.Close(), out.Close() })
	b := &bystander{pid: cmd.Process.Pid, in: in, out: bufio.NewReader(out)}
	b.start, err = strconv.ParseUint(stat(b.pid)[19], 10, 64)
	require.NoError(w.T, err)
	go func() { _ = cmd.Wait() }()
	return b
}

func (b *bystander) answers() bool {
	fmt.Fprintln(b.in, "hello")
	line, _ := b.out.ReadString('\n')
	return line == "hello\n"
}

// stat returns the fields of /proc/PID/stat after the name.
func stat(pid int) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(content[bytes.LastIndexByte(content, ')')+1:]))
}
