package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// shellStart is how long an agent's shell may take to get to the job's own program.
const shellStart = time.Second

// FollowedEnvironment returns the environment that an agent's shell gives a followed job. The shell
// sets variables as it starts, so they are read from a program of the job. That takes Linux's /proc.
func FollowedEnvironment(spec task.Spec) (program.Env, error) {
	shell, line := spec.Adopted.PID, strings.Join(spec.Argv, " ")
	var names []string
	for _, part := range cmdline.Read(spec.Argv, spec.Shell, spec.Dir).All() {
		for _, words := range part.Forms {
			names = append(names, filepath.Base(words[0]))
		}
	}
	for began := time.Now(); shell != 0 && isAlive(shell, spec.Adopted.Start) && time.Since(began) < shellStart; time.Sleep(followedPoll) {
		for _, p := range listProcesses() {
			if p.parent != shell || !runsOneOf(p.pid, names) {
				continue
			}
			// A run outside the agent's sandbox could do what the agent may not.
			if confinement(p.pid) != confinement(spec.Followed().AgentPID) {
				return nil, errors.New("it runs in a sandbox")
			}
			env, shellEnv := procList(p.pid, "environ"), program.Env(procList(shell, "environ"))
			// A copy of the shell that has started no program yet has the shell's own.
			if len(env) == 0 || slices.Equal(env, shellEnv) {
				continue
			}
			// What the line itself sets, it sets again.
			setByLine := func(name string) bool { return strings.Contains(" "+line, " "+name+"=") && name != "PATH" }
			return append(program.Env(env).Filter(func(name string) bool { return !setByLine(name) }), shellEnv.Filter(setByLine)...), nil
		}
	}
	return nil, errors.New("none of its programs was seen to run")
}

// runsOneOf also knows a script, whose interpreter comes first, and a program that has made its arguments its title.
func runsOneOf(pid int, names []string) bool {
	argv := procList(pid, "cmdline")
	return slices.ContainsFunc(argv[:min(len(argv), 2)], func(word string) bool {
		title, _, _ := strings.Cut(word, " ")
		return slices.Contains(names, filepath.Base(word)) || slices.Contains(names, title)
	})
}

func procList(pid int, name string) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 })
}

// confinement differs between two processes if one has a sandbox that the other lacks.
func confinement(pid int) (marks string) {
	for _, namespace := range []string{"mnt", "net", "user"} {
		link, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", pid, namespace))
		marks += link
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range bytes.Lines(status) {
		if bytes.HasPrefix(line, []byte("NoNewPrivs")) || bytes.HasPrefix(line, []byte("Seccomp")) {
			marks += string(line)
		}
	}
	return marks
}
