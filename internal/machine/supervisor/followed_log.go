package supervisor

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// lastLineKind is how Claude Code says that a job ended.
type lastLineKind int

const (
	noLastLine lastLineKind = iota
	exited
	killed
	exitedDetached
)

// lastLine is the line that Claude Code adds to a job's output at its end.
type lastLine struct {
	kind      lastLineKind
	code      int
	writtenAt time.Time
	// offset is where in the file it begins.
	offset int64
}

const maxLastLineBytes = 128

var lastLinePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\n?\[(?:exited with code (\d{1,3})|(killed)|process exited while detached; exit code unknown)\]\n?$`)
})

func parseLastLine(end []byte) lastLine {
	at := lastLinePattern().FindSubmatchIndex(end)
	switch {
	case at == nil:
		return lastLine{offset: int64(len(end))}
	case at[2] >= 0:
		code, _ := strconv.Atoi(string(end[at[2]:at[3]]))
		return lastLine{kind: exited, code: code, offset: int64(at[0])}
	case at[4] >= 0:
		return lastLine{kind: killed, offset: int64(at[0])}
	}
	return lastLine{kind: exitedDetached, offset: int64(at[0])}
}

// agentLog is the file in which Claude Code keeps a background job's output.
type agentLog struct {
	file *os.File
	// copy leads to the task's log, and copied is how much of the file has gone there.
	copy   *os.File
	copied int64
	// jobsOwn is a line that looked like the agent's, and that the job printed.
	jobsOwn lastLine
}

// read copies the job's new output, and returns the agent's last line if the file ends in one.
func (l *agentLog) read() lastLine {
	info, err := l.file.Stat()
	if err != nil {
		return lastLine{}
	}
	if info.Size() < l.copied {
		// A job that writes to /dev/stdout by name truncates the file.
		l.copied = 0
	}
	from := max(0, info.Size()-maxLastLineBytes)
	end := make([]byte, info.Size()-from)
	n, _ := l.file.ReadAt(end, from)
	line := parseLastLine(end[:n])
	line.offset += from
	if line == l.jobsOwn {
		line = lastLine{offset: info.Size()}
	}
	if line.offset > l.copied {
		n, _ := io.Copy(l.copy, io.NewSectionReader(l.file, l.copied, line.offset-l.copied))
		l.copied += n
	}
	line.writtenAt = info.ModTime()
	return line
}

// disown is told of a line that stood while the job still ran. Claude Code writes
// that it has killed a job before the job has gone, but an exit code only after.
func (l *agentLog) disown(line lastLine) {
	if line.kind == exited {
		l.jobsOwn, l.jobsOwn.writtenAt = line, time.Time{}
	}
}

func (l *agentLog) close() {
	l.read()
	_, _ = l.file.Close(), l.copy.Close()
}
