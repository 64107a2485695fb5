package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/internal/plumbing/program"
)

const (
	execFlag = "--exec"
	// reportFD is where the process that becomes the job sends its execReports.
	reportFD = 3
	// cannotExecute is a shell's exit code for a program that it could not start.
	cannotExecute = 126
)

// execOrder tells a process what to take on before it becomes the program.
type execOrder struct {
	Settings inherit.Settings `json:"settings"`
	Umask    int              `json:"umask"`
	Report   bool             `json:"report,omitempty"`
}

// execReport says what went wrong on the way to the program.
type execReport struct {
	Unmet []string      `json:"unmet,omitempty"`
	Errno syscall.Errno `json:"errno,omitempty"`
}

func (o execOrder) argv(supervisor []string, path string, argv []string) []string {
	order, _ := json.Marshal(o)
	return slices.Concat(supervisor, []string{execFlag, string(order), path}, argv)
}

// AsCaller returns the command that runs argv with the caller's umask, limits and
// priority, as far as this process can give them. argv begins with a path.
func (l Launcher) AsCaller(caller home.Caller, argv []string) []string {
	if caller.Settings.Limits == nil && caller.Umask == inherit.Umask {
		return argv
	}
	return execOrder{Settings: caller.Settings, Umask: caller.Umask}.argv(l.Argv, argv[0], argv)
}

// spawn starts the job in a session of its own, and names the caller's settings that it could not be given.
func spawn(argv []string, dir string, env program.Env, caller home.Caller, input, output *os.File) (pid int, unmet []string, err error) {
	path, err := env.Find(argv[0], dir)
	if err != nil {
		return 0, nil, err
	}
	attr := &syscall.ProcAttr{Dir: dir, Env: env, Files: []uintptr{input.Fd(), output.Fd(), output.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true}}
	if caller.Settings.SafeToAssume() {
		caller.Settings.Assume()
		defer syscall.Umask(syscall.Umask(caller.Umask))
		err = orAsScript(path, argv, func(path string, argv []string) (err error) {
			pid, err = syscall.ForkExec(path, argv, attr)
			return err
		})
	} else {
		pid, unmet, err = spawnThroughSelf(execOrder{Settings: caller.Settings, Umask: caller.Umask, Report: true}, path, argv, attr)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%s: the interpreter on its #! line was not found; check that line, and that it does not end in CRLF", argv[0])
	case err != nil:
		err = fmt.Errorf("%s: %w", argv[0], err)
	}
	return pid, unmet, err
}

// spawnThroughSelf has a second copy of this program take on the settings and then
// become the job. The supervisor cannot take them on itself: a limit on file size
// or CPU time would end it.
func spawnThroughSelf(order execOrder, path string, argv []string, attr *syscall.ProcAttr) (pid int, unmet []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	reports, reportEnd, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer reports.Close()
	attr.Files = append(attr.Files, reportEnd.Fd())
	pid, err = syscall.ForkExec(self, order.argv(os.Args[:2], path, argv), attr)
	_ = reportEnd.Close()
	if err != nil {
		return 0, nil, fmt.Errorf("start %s: %s", self, err.Error())
	}
	var report execReport
	for decoder := json.NewDecoder(reports); decoder.Decode(&report) == nil; {
		if report.Errno != 0 {
			return 0, nil, report.Errno
		}
	}
	return pid, report.Unmet, nil
}

// becomeProgram is the process that execOrder.argv starts. It returns only if it fails.
func becomeProgram(encodedOrder, path string, argv []string) {
	var order execOrder
	_ = json.Unmarshal([]byte(encodedOrder), &order)
	reports := json.NewEncoder(io.Discard)
	if order.Report {
		syscall.CloseOnExec(reportFD)
		reports = json.NewEncoder(os.NewFile(reportFD, "reports"))
	}
	syscall.Umask(order.Umask)
	_ = reports.Encode(execReport{Unmet: order.Settings.Assume()})
	err := orAsScript(path, argv, func(path string, argv []string) error { return syscall.Exec(path, argv, os.Environ()) })
	errno, _ := errors.AsType[syscall.Errno](err)
	_ = reports.Encode(execReport{Errno: errno})
	if !order.Report {
		fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
	}
}

// orAsScript also runs a script that has no #! line, as the caller's shell would.
func orAsScript(path string, argv []string, start func(path string, argv []string) error) error {
	err := start(path, argv)
	if errors.Is(err, syscall.ENOEXEC) {
		return start("/bin/sh", append([]string{"sh", path}, argv[1:]...))
	}
	return err
}
