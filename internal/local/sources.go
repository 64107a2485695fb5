package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/machine/ci"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

func (j job) scope() workspace.Scope {
	output := j.spec.Contract.Output
	if j.spec.TailFile != "" {
		output = append(slices.Clone(output), j.spec.TailFile)
	}
	c := j.spec.Contract
	return workspace.Scope{
		Task: j.spec.ID, Dir: j.spec.Dir, Env: j.env,
		Watch: c.Watch, Output: output, Ignore: c.Ignore, Writes: c.Writes, MayWrite: c.MayWrite,
		IgnoreProse: j.spec.IgnoresProse(), Check: j.spec.IsSessionCheck(),
	}
}

// targets returns the paths that the apply may overwrite, as far as its words show.
func (j job) targets(origin task.Origin) []string {
	var targets []string
	delivery := j.spec.Delivery
	if delivery.Apply != "" && !delivery.AppliesOverHTTP() {
		targets = cmdline.FindTargets(delivery.Apply, j.spec.Dir, j.env)
	}
	switch {
	case origin != task.FromStarter:
		// An outside caller's target is only a name, and must not have files listed for it.
	case filepath.IsAbs(delivery.Target):
		return append(targets, delivery.Target)
	case delivery.Target != "":
		return append(targets, filepath.Join(j.spec.Dir, delivery.Target))
	}
	return targets
}

// workspaceSource is a parts.Source that can also compare two tasks' baselines.
type workspaceSource struct{ *Machine }

func (m workspaceSource) ChangedBetween(ctx context.Context, q parts.Query, later task.ID) (bool, error) {
	// With other input, as in `python3 -`, the same command is another job. Input that was not kept may have been other.
	first, firstErr := m.Dir(q.Task.ID).Input()
	if second, err := m.Dir(later).Input(); firstErr != nil || err != nil || !bytes.Equal(first, second) {
		return false, nil
	}
	return m.workspace.ChangedBetween(ctx, workspace.Scope{Task: q.Task.ID, Since: q.Since}, later)
}

func (m workspaceSource) Read(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	if q.Task.Dir == "" {
		return envelope.Reading{}, task.ErrAbsent
	}
	if q.Moment == parts.AtReading {
		reading, err := m.workspace.Rehash(ctx, workspace.Scope{Task: q.Task.ID, Since: q.Since})
		if errors.Is(err, fs.ErrNotExist) && !m.Dir(q.Task.ID).Has(home.RequestFile) {
			err = parts.ErrCannotRecheck
		}
		return reading, err
	}
	job, err := m.load(q.Task)
	if err != nil {
		return envelope.Reading{}, err
	}
	switch q.Moment {
	case parts.AtDispatch:
		scope := job.scope()
		if scope.IgnoreProse {
			scope.Command = cmdline.Read(job.spec.Argv, job.spec.Shell, job.spec.Dir).Arguments()
		}
		// An apply must not rest on a search for words, and the environment of an adopted process is not known.
		if s := job.spec; s.Contract.Check && len(s.Contract.Watch) == 0 && s.Delivery.Apply == "" && (s.Adopted == nil || s.Followed() != nil) {
			scope.Narrow = new(cmdline.Read(s.Argv, s.Shell, s.Dir))
		}
		scope.Places = cmdline.FindPlaces(job.spec.Argv, job.spec.Shell, job.spec.Dir, job.env)
		scope.Applies, scope.Targets = job.spec.Delivery.Apply != "", job.targets(q.Task.Origin)
		reading, err := m.workspace.Snapshot(ctx, scope)
		if job.spec.Adopted != nil && job.spec.Followed() == nil {
			reading.Gaps = append(slices.Clone(reading.Gaps), envelope.Difference{Code: envelope.StartUnseen})
		}
		return reading, err
	case parts.AtApply:
		return m.workspace.Verify(ctx, job.scope())
	default:
		return m.workspace.Rehash(ctx, job.scope())
	}
}

func (m *Machine) readBranch(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	if q.Task.Dir == "" {
		return envelope.Reading{}, task.ErrAbsent
	}
	job, err := m.load(q.Task)
	if err != nil {
		return envelope.Reading{}, err
	}
	return workspace.Branch(ctx, job.spec.Dir, job.env)
}

func (m *Machine) readPushed(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	if q.Task.Dir == "" {
		return envelope.Reading{}, task.ErrAbsent
	}
	if q.Moment == parts.AtReading && !m.Dir(q.Task.ID).Has(home.RequestFile) {
		return envelope.Reading{}, parts.ErrCannotRecheck
	}
	job, err := m.load(q.Task)
	switch {
	case err != nil:
		return envelope.Reading{}, err
	case q.Moment == parts.AtDispatch:
		return ci.Baseline(ctx, job.spec, job.env)
	}
	return ci.Reread(ctx, job.spec, job.env, q.Facet.Baseline, q.Task.Outcome)
}

// withCaller is for a facet that is read in the caller's environment. Once that has
// been deleted, the same command might give another answer for the same state.
func (m *Machine) withCaller(read parts.SourceFunc) parts.Source {
	return parts.SourceFunc(func(ctx context.Context, q parts.Query) (envelope.Reading, error) {
		if q.Moment == parts.AtReading && q.Task.Origin == task.FromStarter && !m.Dir(q.Task.ID).Has(home.CallerFile) {
			return envelope.Reading{}, parts.ErrCannotRecheck
		}
		return read(ctx, q)
	})
}

// runFacet runs the shell line behind a probe or a condition.
func (m *Machine) runFacet(ctx context.Context, q parts.Query, lines func(task.Contract) []string) (program.Output, error) {
	job, err := m.load(q.Task)
	if err != nil {
		return program.Output{}, err
	}
	all := lines(job.spec.Contract)
	if q.Facet.Index < 0 || q.Facet.Index >= len(all) {
		return program.Output{}, errors.New("it is not in the task's contract")
	}
	// No pipefail: `git log | head -1` and `… | grep -q x` end their pipes early.
	return program.Command{Argv: job.env.Shell(all[q.Facet.Index]), Dir: job.spec.Dir, Env: job.env}.Run(ctx)
}

func (m *Machine) readProbe(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	out, err := m.runFacet(ctx, q, func(c task.Contract) []string { return c.Probes })
	if err != nil {
		return envelope.Reading{}, err
	}
	if len(out.Stdout) > task.MaxValueBytes {
		return envelope.Reading{}, fmt.Errorf("it printed over %d bytes: pipe it through a checksum", task.MaxValueBytes)
	}
	// No label: a probe's output may be long, or secret.
	value := strings.TrimSuffix(string(out.Stdout), "\n")
	return envelope.Reading{Digest: envelope.SumValue(value), Value: value}, nil
}

// readCondition takes only a silent exit 1 for "no". A crash also exits 1, but says so.
func (m *Machine) readCondition(ctx context.Context, q parts.Query) (envelope.Reading, error) {
	out, err := m.runFacet(ctx, q, func(c task.Contract) []string { return c.OnlyIf })
	silent := len(bytes.TrimSpace(out.Stderr))+len(bytes.TrimSpace(out.Stdout)) == 0
	if exit, ok := errors.AsType[*program.ExitError](err); ok && exit.Code == 1 && silent {
		return envelope.Holds(false), nil
	}
	return envelope.Holds(true), err
}
