package gate

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/task"
)

// editDuringVet runs the real go vet on one package, and edits a file before it ends. list is a shell line that runs before each go list.
func (u user) editDuringVet(file, list string, flags ...string) task.ID {
	u.Repo(map[string]string{"go.mod": "module m\ngo 1.22\n", "auth/auth.go": "package auth\n", "other/other.go": "package other\n"})
	realGo, err := exec.LookPath("go")
	require.NoError(u.T, err)
	latch, bin := u.Latch(), u.For(u.T)
	bin.Write("go", "#!/bin/sh\ncase $1 in vet) "+latch.Wait()+";; list) "+list+";; esac\nexec '"+realGo+"' \"$@\"\n")
	id := u.With("PATH=" + bin.Work + ":" + u.Env.Get("PATH")).Run(append(flags, "--", "go", "vet", "./auth")...)
	latch.Reached()
	u.Write(file, u.Read(file)+"\n")
	latch.Open()
	return id
}

func TestOnlyTheInputsOfACheckCount(t *testing.T) {
	cases{
		"another package is cleared": func(u user) {
			id := u.editDuringVet("other/other.go", ":")
			u.Done(id)
			assert.Contains(u.T, u.wakeOf(id), "applicable. Nothing that counts has changed in the files that its toolchain names as its inputs, so carry on. Its command: `go vet ./auth`. ")
			shown := u.Starter("show", string(id)).Stdout
			assert.Contains(u.T, shown, "Checked: the inputs of ./auth (go list) in ")
			assert.Contains(u.T, shown, "Changed, and not counted: other/other.go")
		},
		"the wake for a changed input says how to run it again": func(u user) {
			id := u.editDuringVet("auth/auth.go", ":")
			u.Done(id)
			words, command, _ := strings.Cut(u.wakeOf(id), "To run it again: ")
			assert.Contains(u.T, words, "advisory (auth/auth.go changed). That is among its inputs")
			assert.Contains(u.T, u.Shell(strings.TrimSuffix(command, ". ")+" --wait 2>&1"), "succeeded")
		},
		"a toolchain that hangs does not hold the notice back": func(u user) {
			done := u.Done(u.editDuringVet("other/other.go", "exec sleep 600", "--no-wake"))
			verdict(u.T, done, envelope.Advisory, "other/other.go changed")
			assert.Contains(u.T, done.Account(), "they were not listed in time")
		},
		"an apply rests on every file": func(u user) {
			id := u.editDuringVet("other/other.go", ":", "--no-wake", "--kind", "lint", "--apply", "true")
			verdict(u.T, u.Await(id, "held", task.Task.AwaitsDecision), envelope.Advisory, "other/other.go changed")
		},
	}.run(t, wakingHome(t))
}
