package supervisor

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/task"
)

// summaryLines is how far before the end of its output a test runner counts its failures.
const summaryLines = 6

// lazily compiles a pattern on first use, so that no other use of starter pays for it.
func lazily(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var (
	asks = lazily(`(?i)[\[(]y(es)?/n(o)?(/[^\])]*)?[\])]\W*$|\b(press|hit) (any key|\W?enter\b|\W?return\b).*\b(continue|open|confirm|proceed|exit)|\bpress any key\b|\bpass(word|phrase)\b[^:]*:$|^\? \pL`)
	// These endings are common in other lines too, so the cursor must have stayed on the line.
	awaitsAnswer = lazily(`\?$|^>+$|›$|\? +[\[(][^\])]*[\])]$|^\((Pdb|gdb|lldb)\)$`)
	// A program that fills the screen moves the cursor to a row and a column.
	drawsScreen = lazily(`\x1b\[\d+;\d+H|not (to|from) a terminal`)
	endsFailed  = lazily(`app crashed|^Failed running|\b[1-9]\d* errors?\b`)
	countsFails = lazily(`\b[1-9]\d* (failed|failing)\b`)
	saysWatches = lazily(`(?i)(watching|waiting) for (file )?changes`)
)

// editors are the names of processes that edit on a terminal. Debian starts its choice as "editor".
var editors = []string{"vi", "vim", "vim.basic", "vim.tiny", "nvim", "editor", "nano", "pico", "emacs"}

// waiters are programs whose work is to wait, for a time or for a daemon that works out of sight.
var waiters = []string{"sleep", "starter", "docker", "docker-compose", "podman", "kubectl"}

// sight is what one look at a job's processes shows.
type sight struct {
	usage
	// editor names one of the editors, if it is open.
	editor string
	// waits is set if a process sleeps, listens for connections or is one of the waiters.
	waits bool
	// watches is set if a process waits for files to change.
	watches bool
	// readsInput is set if a process is blocked on the stream that the caller gave the job.
	readsInput bool
}

// look adds what the processes' names and the command line say to what the system tells.
func (j *job) look() sight {
	tree := j.tree(listProcesses())
	seen := lookInto(tree, j.stream)
	seen.cpu, seen.runnable = cpuTime(tree)
	for _, p := range tree {
		if slices.Contains(editors, p.name) {
			seen.editor = p.name
		}
		seen.waits = seen.waits || slices.Contains(waiters, p.name)
	}
	seen.watches = seen.watches || slices.ContainsFunc(cmdline.Read(j.spec.Argv, j.spec.Shell, j.spec.Dir).Arguments(), func(word string) bool {
		return word == "--watch" || word == "--watchAll"
	})
	return seen
}

// lastLines returns up to n lines that are not blank from the end of drawn output.
func lastLines(text string, n int) []string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(0, len(lines)-n):]
}

// signIn returns what the end of a silent job's output suggests that it is stopped at.
// Only a look at its processes can confirm that.
func signIn(raw string) task.Sign {
	text := terminal.Draw(raw)
	shown := strings.TrimRight(text, " \t\n")
	line := shown[strings.LastIndexByte(shown, '\n')+1:]
	onTheLine := line != "" && !strings.Contains(text[len(shown):], "\n")
	switch {
	case asks(line), onTheLine && awaitsAnswer(line):
		return task.SignPrompt
	case endsFailed(line), slices.ContainsFunc(lastLines(text, summaryLines), countsFails):
		return task.SignWatching
	case drawsScreen(raw):
		return task.SignEditor
	case onTheLine && strings.ContainsAny(line[len(line)-1:], ":>"):
		// "Name: " looks just like "Downloading: ".
		return task.SignInput
	}
	return ""
}

// confirm returns the sign if the processes bear it out, or another that they show.
func (s sight) confirm(sign task.Sign, raw string) task.Sign {
	switch {
	case sign == "":
		return ""
	case s.editor != "":
		return task.SignEditor
	case sign == task.SignPrompt,
		sign == task.SignInput && s.readsInput,
		sign == task.SignWatching && (saysWatches(raw) || s.watches && !s.waits):
		return sign
	}
	return ""
}
