package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/client"
	"github.com/rouse/rouse/task"
)

const (
	// inputLag is how long a program that made a pipe for run has to begin writing to it.
	inputLag = 50 * time.Millisecond
	// inputPatience is how long run waits for the end of input that it was not told to take.
	inputPatience = 2 * time.Second
)

// inputChoice is what the caller has said about stdin.
type inputChoice struct{ take, leave bool }

func (c *inputChoice) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&c.take, "stdin", false, "read stdin to its end, and give that to the job")
	command.Flags().BoolVar(&c.leave, "no-stdin", false, "leave stdin alone; the job gets no input")
	command.MarkFlagsMutuallyExclusive("stdin", "no-stdin")
}

// pipeUse is what is known of the pipe on stdin.
type pipeUse struct {
	// own is set if it was made for this command alone. One that the command has
	// inherited may hold the lines of a loop, or the rest of a script.
	own bool
	// fed is set if it comes from an earlier stage of a pipeline.
	fed bool
	// inherited is set if the parent has it as its stdin too.
	inherited bool
}

// input returns what the job gets on stdin. Without a flag it takes only what is
// plainly meant for the job, and refuses where a guess could lose something.
func (a *app) input(choice inputChoice) ([]byte, error) {
	if choice.take {
		return readInput(a.stdin)
	}
	stdin, ok := a.stdin.(*os.File)
	if choice.leave || !ok {
		return nil, nil
	}
	info, err := stdin.Stat()
	switch {
	case err == nil && info.Mode().IsRegular():
		return a.inputFromFile(stdin, info.Size())
	case err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return a.inputFromPipe(stdin, useOf(info))
	}
	return nil, nil
}

// inputFromFile leaves the file's offset where it is, for whoever else reads it.
func (a *app) inputFromFile(file *os.File, size int64) ([]byte, error) {
	switch offset, _ := file.Seek(0, io.SeekCurrent); {
	case size-offset > client.MaxInputBytes && offset == 0:
		return nil, client.ErrInputTooLarge
	case offset == 0:
		return readInput(io.NewSectionReader(file, 0, client.MaxInputBytes+1))
	case offset < size:
		a.remark("The job gets no input, as stdin is a file that something else is reading. --stdin gives it the rest, and --no-stdin hides this note.")
	}
	return nil, nil
}

func (a *app) inputFromPipe(pipe *os.File, use pipeUse) ([]byte, error) {
	lag := inputLag
	if use.fed || use.inherited {
		lag = 0
	}
	waiting, closed := peek(pipe, lag)
	switch {
	case !waiting && closed:
		return nil, nil
	case !waiting && !use.fed:
		if !use.inherited {
			a.remark("The job gets no input, as nothing has come on stdin. --stdin waits for it, and --no-stdin hides this note.")
		}
		return nil, nil
	case !use.own:
		return nil, task.Refuse(errors.New("there is input on stdin, which may be for the job or for a loop around this command: add --stdin to give it to the job, or --no-stdin to leave it"))
	}
	type reading struct {
		input []byte
		err   error
	}
	done := make(chan reading, 1)
	go func() {
		input, err := readInput(pipe)
		done <- reading{input, err}
	}()
	select {
	case read := <-done:
		return read.input, read.err
	case <-time.After(inputPatience):
		return nil, task.Refuse(fmt.Errorf("the input on stdin has not ended after %s, so nothing was started: add --stdin to wait for all of it, or --no-stdin if the job needs none", inputPatience))
	}
}

// peek reports, without taking anything, whether input is waiting and whether more can come.
func peek(pipe *os.File, wait time.Duration) (waiting, closed bool) {
	fds := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
	ready, err := unix.Poll(fds, int(wait.Milliseconds()))
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll(fds, int(wait.Milliseconds()))
	}
	size, _ := unix.IoctlGetInt(int(pipe.Fd()), bytesWaiting)
	return size > 0, ready > 0 && size == 0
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
