package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// inputChoice is what the caller has said about stdin.
type inputChoice struct{ take, leave bool }

func (c *inputChoice) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&c.take, "stdin", false, "read stdin to its end first, and keep that as the job's input")
	command.Flags().BoolVar(&c.leave, "no-stdin", false, "leave stdin alone; the job gets no input")
	command.MarkFlagsMutuallyExclusive("stdin", "no-stdin")
}

// input returns what the job gets on stdin: bytes to keep with its task, or a
// stream to hand over unread, as a shell would. Without --stdin it never waits,
// and takes nothing away from a loop or a script that has the same stdin.
func (a *app) input(choice inputChoice) (kept []byte, stream *os.File, err error) {
	if choice.take {
		kept, err = readInput(a.stdin)
		return kept, nil, err
	}
	stdin, ok := a.stdin.(*os.File)
	if choice.leave || !ok || term.IsTerminal(int(stdin.Fd())) {
		return nil, nil, nil
	}
	info, err := stdin.Stat()
	if err != nil {
		return nil, nil, task.Refuse(fmt.Errorf("%w: add --no-stdin if the job needs no input", err))
	}
	if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
		return nil, nil, nil
	}
	offset, err := stdin.Seek(0, io.SeekCurrent)
	if err != nil || !info.Mode().IsRegular() || info.Size()-offset > client.MaxInputBytes {
		return nil, stdin, nil
	}
	// The file's offset stays where it is.
	kept, err = readInput(io.NewSectionReader(stdin, offset, client.MaxInputBytes+1))
	return kept, nil, err
}

func readInput(from io.Reader) ([]byte, error) {
	input, err := io.ReadAll(io.LimitReader(from, client.MaxInputBytes+1))
	switch {
	case err != nil:
		return nil, task.Refuse(fmt.Errorf("read stdin: %w", err))
	case len(input) > client.MaxInputBytes:
		return nil, client.ErrInputTooLarge
	}
	return input, nil
}

// checkDescriptors refuses an argument that names a descriptor which the caller's
// shell has opened for this command, as <(…) does. The job would not have it.
func checkDescriptors(args []string) error {
	for _, arg := range args {
		for _, dir := range []string{"/dev/fd/", "/proc/self/fd/"} {
			for _, rest := range strings.Split(arg, dir)[1:] {
				number := strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
				if fd, _ := strconv.Atoi(number); fd > unix.Stderr && isInherited(fd) {
					return task.Refuse(fmt.Errorf("%s%d is open only in this shell, so the job could not use it: let the job's own shell open it, as in --shell 'diff <(a) <(b)'", dir, fd))
				}
			}
		}
	}
	return nil
}

// isInherited relies on Go marking each descriptor that it opens to be closed on exec.
func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
