package config

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/cmdline"
	"github.com/rouse/rouse/task"
)

// ChooseKind is WithKind for a task of this user's own. If the task names no
// kind, its command picks one, and the reports that the command names are taken
// for files that the job writes.
func (c Config) ChooseKind(spec task.Spec) (task.Spec, error) {
	command := cmdline.Read(spec.Argv, spec.Shell, spec.Dir)
	if spec.Contract.Kind == "" {
		spec.Contract.Kind = c.matchingKind(spec, command)
		spec.Contract.Matched = spec.Contract.Kind != ""
	}
	spec, kind, err := c.overKind(spec)
	if err != nil {
		return spec, err
	}
	if spec.Delivery.Apply == "" && spec.Contract.Kind != task.NoKind {
		spec.Contract = spec.Contract.Over(task.Contract{Writes: reportsOf(command, kind, spec)})
	}
	if err := spec.Validate(); err != nil && spec.Contract.Matched {
		return spec, fmt.Errorf("the command matches kind %s, which --kind %s turns off: %w", spec.Contract.Kind, task.NoKind, err)
	}
	return spec, nil
}

// matchingKind returns the name of the kind that the command picks, if any.
func (c Config) matchingKind(spec task.Spec, command cmdline.Command) string {
	levels := []map[string]Kind{c.Kinds}
	// An apply must not rest on a guess, or on a file that anyone may have committed.
	if spec.Delivery.Apply == "" {
		// A file that cannot be read may hold a kind that would have won.
		if repo, err := repoKinds(spec.Dir); err == nil {
			levels = append(levels, except(repo, c.Kinds), except(except(builtInKinds(), repo), c.Kinds))
		}
	}
	name, _ := kindOf(command, levels)
	return name
}

func except(kinds, hiding map[string]Kind) map[string]Kind {
	kinds = maps.Clone(kinds)
	maps.DeleteFunc(kinds, func(name string, _ Kind) bool { _, hidden := hiding[name]; return hidden })
	return kinds
}

// kindOf returns the kind that matches the command, or else the one that all its
// parts share. idle is set for a line that only prepares, which any kind may hold.
func kindOf(command cmdline.Command, levels []map[string]Kind) (name string, idle bool) {
	for _, kinds := range levels {
		if name := bestMatch(command, kinds); name != "" {
			return name, false
		}
	}
	for _, part := range command.Parts {
		switch theirs, idle := kindOf(part, levels); {
		case idle:
		case theirs == "" || name != "" && theirs != name:
			return "", false
		default:
			name = theirs
		}
	}
	return name, name == "" && !command.Unknown && (len(command.Forms) == 0 || len(command.Parts) > 0)
}

// bestMatch returns the kind with the most precise pattern that fits the command.
func bestMatch(command cmdline.Command, kinds map[string]Kind) string {
	best, precision := "", math.MinInt
	fits := func(p cmdline.Pattern) bool { return p.Matches(command) }
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		kind := kinds[name]
		for _, p := range kind.Match {
			if fits(p) && p.Precision() > precision && !slices.ContainsFunc(kind.Unless, fits) && (!kind.IgnoreProse || !command.MayCheckProse()) {
				best, precision = name, p.Precision()
			}
		}
	}
	return best
}

// reportsOf returns the files that the command line sends output to, relative to the task's directory.
func reportsOf(command cmdline.Command, kind Kind, spec task.Spec) []string {
	var files []string
	for _, part := range command.All() {
		if part.Unknown {
			return nil
		}
		for _, file := range slices.Concat(part.Files, part.FilesNamedBy(kind.ReportOptions)) {
			if rel, err := filepath.Rel(spec.Dir, file); err == nil && !slices.Contains(files, rel) {
				files = append(files, rel)
			}
		}
	}
	return files[:min(len(files), max(0, task.MaxListItems-len(spec.Contract.Writes)))]
}

// AboutKind says which kind a task's command picked, or what kept it from picking one,
// and whether the task's kind has a key that is no longer read.
func (c Config) AboutKind(spec task.Spec) []string {
	remarks := aboutMatch(spec)
	if _, kind, _ := c.overKind(spec); kind.Rewrites != nil {
		file := RepoFile
		if _, own := c.Kinds[spec.Contract.Kind]; own {
			file = c.Path
		}
		remarks = append(remarks, fmt.Sprintf("Kind %s has the key rewrites, which is no longer read, so every change to its files counts. In %s, replace it with may_write: [GLOB, …].", spec.Contract.Kind, file))
	}
	return remarks
}

func aboutMatch(spec task.Spec) []string {
	c := spec.Contract
	if !c.Matched {
		if c.Kind != "" || spec.Delivery.Apply != "" || spec.Dir == "" {
			return nil
		}
		if _, err := repoKinds(spec.Dir); err != nil {
			return []string{"No kind was chosen, so every file counts: " + err.Error()}
		}
		return nil
	}
	var effects []string
	effect := func(holds bool, words string) {
		if holds {
			effects = append(effects, words)
		}
	}
	effect(c.NoWorkspace, "local files do not count")
	effect(!c.NoWorkspace && spec.IgnoresProse(), "prose that no code mentions does not count")
	effect(!c.NoWorkspace && len(c.Writes)+len(c.Output) > 0, "its output does not count")
	effect(!c.NoWorkspace && len(c.MayWrite) > 0, "files that it may have written make the result advisory")
	effect(len(c.Watch) > 0, "only the watched files count")
	effect(!c.NoWorkspace && len(c.Ignore) > 0, "its ignored files do not count")
	line := fmt.Sprintf("Kind %s, from the command (--kind %s turns it off)", c.Kind, task.NoKind)
	if len(effects) > 0 {
		line += ": " + strings.Join(effects, "; ")
	}
	return []string{line + "."}
}
