package cli

import (
	"errors"
	"strconv"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/task"
)

// exitCode, as an error, ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return "exit " + strconv.Itoa(int(c)) }

// Rouse's own failures use the numbers of sysexits.h, which jobs seldom do. A
// job that has no code of its own gets the one that a shell or timeout(1) would give.
const (
	exitOK           exitCode = 0
	exitNo           exitCode = 1
	exitRefused      exitCode = 64
	exitNotFound     exitCode = 66
	exitUnavailable  exitCode = 69
	exitInternal     exitCode = 70
	exitApplyFailed  exitCode = 73
	exitApplyUnknown exitCode = 74
	exitPending      exitCode = 75
	exitTimedOut     exitCode = 124
	exitLost         exitCode = 125
	exitNotStarted   exitCode = 127
	exitCancelled    exitCode = 130
)

const exitCodeHelp = `Exit codes:
  0    done
  1    the answer is no: accept applied nothing, a miss in eval, a fault in doctor,
       no line for wait --for
  64   refused: a bad flag, contract or config
  66   no such task
  69   the worker cannot be reached or started
  70   any other failure of Rouse
  75   wait --timeout passed, and the job goes on
wait and run --wait exit with the job's code, or:
  73   it succeeded, but its apply failed
  74   it succeeded, but its apply was cut short
  124  timed out
  125  lost
  127  not started
  130  cancelled
  128+N  killed by signal N`

func codeOf(err error) exitCode {
	switch code := api.ErrorOf(err).Code; {
	case errors.Is(err, client.ErrUnavailable):
		return exitUnavailable
	case code == api.Refused:
		return exitRefused
	case code == api.NotFound:
		return exitNotFound
	default:
		return exitInternal
	}
}

// codeOfTask is the code of a task that has ended. An apply that is held or skipped is no failure.
func codeOfTask(t task.Task) exitCode {
	switch code := codeOfJob(*t.Outcome); {
	case code == exitOK && t.Apply != nil && t.Apply.State == task.ApplyFailed:
		return exitApplyFailed
	case code == exitOK && t.Apply != nil && t.Apply.State == task.ApplyUnknown:
		return exitApplyUnknown
	default:
		return code
	}
}

func codeOfJob(outcome task.Outcome) exitCode {
	switch {
	case outcome.Kind == task.Succeeded || outcome.Kind == task.Ended:
		return exitOK
	case outcome.Kind == task.TimedOut:
		return exitTimedOut
	case outcome.Kind == task.Lost:
		return exitLost
	case outcome.Kind == task.NotStarted:
		return exitNotStarted
	case outcome.Kind == task.Cancelled:
		return exitCancelled
	case outcome.ExitCode != nil && *outcome.ExitCode != 0:
		return exitCode(*outcome.ExitCode)
	default:
		return exitNo
	}
}
