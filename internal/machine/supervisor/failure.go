package supervisor

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// complaintLines is how far before the end of its output a program says that it has no terminal.
const complaintLines = 4

var (
	// These are the words of sudo, nano, git, gpg and Python, and of a shell that cannot open the terminal.
	lacksTerminal = lazily(`terminal is required|no tty present|input is not a terminal|could not read (Username|Password) for .*: (No such device or address|Device not configured)` +
		`|/dev/tty'?: (No such device or address|Device not configured)|^EOFError: EOF when reading a line`)
	// A program that finds its input at an end goes on from its question, as ssh-keygen does.
	askedForSecret = lazily(`^Enter passphrase( for .*)?:|^Password( for .*)?: *$`)
)

// explainEnd adds why a job ended, where its own output would not say or would mislead.
func (j *job) explainEnd(outcome *task.Outcome, logPath string) (remark string) {
	if j.memory == nil || j.stopped {
		return ""
	}
	var ending string
	if outcome.Kind == task.Failed {
		ending = terminal.Draw(endOfFile(logPath))
	}
	if outcome.OutOfMemory, remark = j.memory.explain(*outcome, ending); remark != "" || ending == "" {
		return remark
	}
	if outcome.NoTerminal = wantedTerminal(ending, j.hasInput); outcome.NoTerminal {
		return "It asked for input, and a job has no terminal. Give the answer another way, such as a flag, a file or stdin, or run it in a terminal."
	}
	return ""
}

// wantedTerminal reads the end of a failed job's output. A job that was given input may have been given a wrong answer.
func wantedTerminal(ending string, hasInput bool) bool {
	return slices.ContainsFunc(lastLines(ending, complaintLines), func(line string) bool {
		// Python's getpass ends with a bare EOFError, but so may a file that is cut short.
		inGetpass := line == "EOFError" && strings.Contains(ending, "getpass.py")
		return lacksTerminal(line) || !hasInput && (askedForSecret(line) || inGetpass)
	})
}
