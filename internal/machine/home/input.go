package home

import (
	"errors"
	"io/fs"
	"os"
)

const (
	// InputFile is the job's stdin. A job with no input has none, nor has one whose input is a stream.
	InputFile = "stdin"
	// StandbyFIFO is where a supervisor that was started early waits for the job's turn.
	StandbyFIFO = "standby"
)

// ErrInputNotKept says that a job's input was a stream, so that nobody can tell what it held.
var ErrInputNotKept = errors.New("its stdin was a pipe or another stream, and what came through it was not kept")

// WriteInput stores the job's input. It waits for the disk, since after a power
// cut a job must not run on a part of it.
func (d TaskDir) WriteInput(input []byte) error {
	if len(input) == 0 {
		return nil
	}
	if err := os.WriteFile(d.Path(InputFile), input, FileMode); err != nil {
		return err
	}
	return d.Sync(InputFile)
}

// Input returns the job's input, if it has any, or ErrInputNotKept.
func (d TaskDir) Input() ([]byte, error) {
	if request, _ := d.Request(); request.Streamed {
		return nil, ErrInputNotKept
	}
	input, err := os.ReadFile(d.Path(InputFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return input, err
}

// OpenInput opens the job's stored input, or the null device if it has none.
func (d TaskDir) OpenInput() (*os.File, error) {
	input, err := os.Open(d.Path(InputFile))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(os.DevNull)
	}
	return input, err
}
