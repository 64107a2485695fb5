package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/cmdline"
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
		spec.Contract = spec.Contract.Over(reportsOf(command, kind, spec))
	}
	if err := spec.Validate(); err != nil && spec.Contract.Matched {
		return spec, fmt.Errorf("the command matches kind %s, which --kind %s turns off: %w", spec.Contract.Kind, task.NoKind, err)
	}
	return spec, nil
}

// matchingKind returns the name of the kind that the command picks, if any.
func (c Config) matchingKind(spec task.Spec, command cmdline.Command) string {
	levels := kindLevels{c.Kinds}
	// An apply must not rest on a guess, or on a file that anyone may have committed.
	if spec.Delivery.Apply == "" {
		// A file that cannot be read may hold a kind that would have won.
		if repo, err := repoKinds(spec.Dir); err == nil {
			levels = append(levels, except(repo, c.Kinds), except(except(builtInKinds(), repo), c.Kinds))
		}
	}
	if name, _ := levels.kindOf(command); name != task.NoKind {
		return name
	}
	return ""
}

func except(kinds, hiding map[string]Kind) map[string]Kind {
	kinds = maps.Clone(kinds)
	maps.DeleteFunc(kinds, func(name string, _ Kind) bool { _, hidden := hiding[name]; return hidden })
	return kinds
}

// kindLevels holds the kinds of each place, in the order in which they win.
type kindLevels []map[string]Kind

// builtInLevel is the place of the built-in kinds, after the user's and the repository's.
const builtInLevel = 2

// checkKind is the built-in kind of a check that is known only by its name, or is made of several.
const checkKind = "check"

// kindOf returns the kind that matches the command, or else the one that its
// parts share. idle is set for a line that only prepares, which any kind may hold.
func (levels kindLevels) kindOf(command cmdline.Command) (name string, idle bool) {
	for _, kinds := range levels[:min(len(levels), builtInLevel)] {
		if name := bestMatch(command, kinds); name != "" {
			return name, false
		}
	}
	var builtIn map[string]Kind
	if len(levels) > builtInLevel {
		builtIn = levels[builtInLevel]
	}
	// What a package script holds says more than what it is called.
	names := map[string]bool{}
	for _, part := range command.Parts {
		if theirs, idle := levels.kindOf(part); !idle {
			names[theirs] = true
		}
	}
	hasUnknownPart := names[""]
	delete(names, "")
	known := slices.Collect(maps.Keys(names))
	switch {
	case len(known) == 1 && !hasUnknownPart:
		return known[0], false
	case slices.ContainsFunc(known, func(name string) bool { return !levels.checksFiles(name) }):
		// A part changes something, so the whole is no check, whatever it is called.
		return task.NoKind, false
	case len(known) > 1 && !hasUnknownPart && builtIn[checkKind].Check:
		return checkKind, false
	}
	name = bestMatch(command, builtIn)
	return name, name == "" && len(known) == 0 && !hasUnknownPart && !command.Unknown && (len(command.Forms) == 0 || len(command.Parts) > 0)
}

// checksFiles is false for a wait for CI, whose contract a line of several checks would lose.
func (levels kindLevels) checksFiles(name string) bool {
	return slices.ContainsFunc(levels, func(kinds map[string]Kind) bool { return kinds[name].Check && !kinds[name].CI })
}

// bestMatch returns the kind with the most precise pattern that fits the command, or else one whose targets fit.
func bestMatch(command cmdline.Command, kinds map[string]Kind) string {
	best, byTargets, precision := "", "", math.MinInt
	fits := func(p cmdline.Pattern) bool { return p.Matches(command) }
	targets := command.Targets()
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		kind := kinds[name]
		for _, p := range kind.Match {
			if fits(p) && p.Precision() > precision && !slices.ContainsFunc(kind.Unless, fits) {
				best, precision = name, p.Precision()
			}
		}
		if byTargets == "" && kind.hasTargets(targets) && !slices.ContainsFunc(kind.Unless, fits) {
			byTargets = name
		}
	}
	return cmp.Or(best, byTargets)
}

// hasTargets reports whether there are names, and each fits one of the kind's targets.
func (k Kind) hasTargets(names []string) bool {
	for _, name := range names {
		if !slices.ContainsFunc(k.Targets, func(glob string) bool { fits, _ := filepath.Match(glob, name); return fits }) {
			return false
		}
	}
	return len(names) > 0
}

// reportsOf returns the files that the command line sends output to, relative to the task's directory.
// The line is the user's word that a lone program's report is no input. But another
// program of the line may read it, and a file that is added to has content of its own.
func reportsOf(command cmdline.Command, kind Kind, spec task.Spec) task.Contract {
	var sure, unsure []string
	var add func(part cmdline.Command, alone bool)
	add = func(part cmdline.Command, alone bool) {
		alone = alone && len(part.Parts) <= 1
		if files := slices.Concat(part.Files, part.FilesNamedBy(kind.ReportOptions)); alone {
			sure = append(sure, files...)
		} else {
			unsure = append(unsure, files...)
		}
		unsure = append(unsure, part.Appended...)
		for _, inner := range part.Parts {
			add(inner, alone)
		}
	}
	if !slices.ContainsFunc(command.All(), func(part cmdline.Command) bool { return part.Unknown }) {
		add(command, true)
	}
	relative := func(files, listed []string) (paths []string) {
		for _, file := range files {
			if rel, err := filepath.Rel(spec.Dir, file); err == nil && len(paths)+len(listed) < task.MaxListItems {
				paths = append(paths, rel)
			}
		}
		return paths
	}
	return task.Contract{Writes: relative(sure, spec.Contract.Writes), MayWrite: relative(unsure, spec.Contract.MayWrite)}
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
	effect(c.Check && c.Kind != checkKind, "it is a check")
	effect(c.CI, "a newer push makes the result advisory")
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
