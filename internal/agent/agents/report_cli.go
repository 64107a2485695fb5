package agents

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// reporterRole replaces a coding agent's long system prompt, where it can be replaced.
const reporterRole = "You write short, plain reports. You have no tools. Follow the brief."

// ReporterVariable is set for a reporter whose hooks cannot be turned off. Its session is none of the user's.
const ReporterVariable = "ROUSE_REPORTER"

// CLIReporter is an agent's own CLI, run once with the user's login, no tools
// and no expansion of file names.
type CLIReporter struct {
	Agent Name
	// Model is the agent's own default if empty.
	Model string
	// Env is scrubbed before use.
	Env program.Env
}

// Report implements Reporter.
func (r CLIReporter) Report(ctx context.Context, brief string) (string, error) {
	name, err := ParseName(string(r.Agent))
	if err != nil {
		return "", task.Permanent(err)
	}
	// Agents read settings from the folders above their own, which rules out a
	// shared /tmp. They also keep a record of each folder, so this one is reused.
	dir := filepath.Join(cmp.Or(r.Env.Get("XDG_CACHE_HOME"), filepath.Join(r.Env.Get("HOME"), ".cache")), "rouse", "report", string(name))
	if !filepath.IsAbs(dir) {
		return "", task.Permanent(fmt.Errorf("cannot run %s: the caller's environment has no HOME", name))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	report, err := name.agent().report(ctx, oneShot{name, r.Model, dir, Scrub(r.Env).With("PWD", dir)}, notACommand(brief))
	if exit, ok := errors.AsType[*program.ExitError](err); ok {
		return "", modelError(name.Title(), 0, exit.Error())
	}
	if err != nil {
		return "", err
	}
	return nonEmpty(report, name.Title())
}

// oneShot runs an agent's program in a scratch directory.
type oneShot struct {
	agent      Name
	model, dir string
	env        program.Env
}

func (s oneShot) run(ctx context.Context, stdin string, args ...string) (program.Output, error) {
	return run(ctx, program.Command{Argv: append([]string{string(s.agent)}, args...), Dir: s.dir, Env: s.env, Stdin: []byte(stdin)})
}

// ask is run for the command that calls the model.
func (s oneShot) ask(ctx context.Context, stdin string, args ...string) (program.Output, error) {
	if s.model != "" {
		args = append(args, "--model="+s.model)
	}
	return s.run(ctx, stdin, args...)
}

// write replaces a settings file whole, since another report may be reading it.
func (s oneShot) write(name, content string) (path string, err error) {
	path = filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// decodeAll reads the JSON values that start a line, and skips the warnings
// and the events of other shapes that CLIs print between them.
func decodeAll[T any](output []byte) []T {
	var values []T
	for len(output) > 0 {
		if output[0] == '{' || output[0] == '[' {
			var value T
			decoder := json.NewDecoder(bytes.NewReader(output))
			if decoder.Decode(&value) == nil {
				values = append(values, value)
			}
			output = output[decoder.InputOffset():]
		}
		_, output, _ = bytes.Cut(output, []byte("\n"))
	}
	return values
}
