// Package inputs asks a check's toolchain which files the check reads. It runs
// no script of the repository, and downloads nothing. All paths are absolute.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// toolchain names the inputs of the commands that it knows.
type toolchain interface {
	// knows goes by the words alone, since it is asked at dispatch.
	knows(words []string) bool
	// add puts the step's inputs into the query's set. It sees the files as they are now,
	// so the set must also hold every file whose change could have taken another out of it.
	add(ctx context.Context, q *query, step Step) error
}

func toolchainOf(words []string) toolchain {
	for _, t := range []toolchain{golang{}, cargo{}, tsc{}, node{}, python{}} {
		if len(words) > 0 && t.knows(words) {
			return t
		}
	}
	return nil
}

// Tree is the work tree that a job runs in.
type Tree struct {
	Root string
	// Files are those that git does not ignore, and Links the symlinks among them.
	Files, Links []string
}

// query is one asking of the toolchains.
type query struct {
	Tree
	*Set
	plan Plan
	// steps and bytes count the work so far.
	steps, bytes int
}

// maxSteps bounds package scripts that call each other.
const maxSteps = 200

// Ask returns the job's inputs.
func (p Plan) Ask(ctx context.Context, tree Tree) *Set {
	tree.Files, p.Leads = slices.Compact(slices.Sorted(slices.Values(tree.Files))), slices.Clone(p.Leads)
	q := &query{Tree: tree, Set: &Set{root: tree.Root}, plan: p}
	if err := q.addSteps(ctx, p.Steps); err != nil {
		return Unknown(tree.Root, err.Error())
	}
	q.followLinks()
	if i := slices.IndexFunc(q.plan.Leads, loadsCode); i >= 0 {
		q.reaches(q.plan.Leads[i] + " is set")
	}
	if q.plan.Scripts {
		q.countNames("package.json " + nodeLocks)
	}
	return q.Set
}

func (q *query) addSteps(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		step.Dir = resolved(step.Dir)
		switch t := toolchainOf(step.Words); {
		case q.steps == maxSteps:
			return errors.New("its scripts run too many commands")
		case t == nil:
			q.runsUnknown(step.Dir)
		case !within(q.Root, step.Dir):
			return errors.New("it works outside the work tree")
		default:
			q.steps++
			if err := t.add(ctx, q, step); err != nil {
				return err
			}
		}
	}
	return nil
}

// runsUnknown is for a part of the job that may read anything, and build the package that it runs in.
func (q *query) runsUnknown(dir string) {
	q.reaches("the job also runs a command whose inputs are not known")
	q.builds = append(q.builds, q.nearest(dir, "package.json"))
}

// followLinks adds the files that inputs are links to. Code and directories behind a link have not been searched.
func (q *query) followLinks() {
	for _, link := range q.Links {
		target := resolved(link)
		if !q.Holds(link, false) || !within(q.Root, target) || inAny(q.trees, target) {
			continue
		}
		if info, err := os.Stat(link); err != nil || info.IsDir() || IsCode(target) {
			q.reaches(q.shown(link) + " is a link that leads elsewhere")
		}
		q.trees = append(q.trees, target)
	}
}

// maxAnswerBytes is below the size at which program.Output loses its middle.
const maxAnswerBytes = 4 << 20

// run returns what a toolchain's program prints.
func (q *query) run(ctx context.Context, dir string, env program.Env, argv ...string) (string, error) {
	name := filepath.Base(argv[0])
	path, err := env.LookPath(argv[0], dir)
	if err != nil {
		return "", fmt.Errorf("%s was not found", name)
	}
	if path = resolved(path); q.has(path) || within(q.Root, path) && !strings.Contains(path, "/node_modules/") {
		return "", fmt.Errorf("%s is a program of the repository", name)
	}
	out, err := program.Command{Argv: argv, Dir: dir, Env: env}.Run(ctx)
	// What it printed may quote the project's files, so none of it goes into a verdict.
	if err != nil || len(out.Stdout) >= maxAnswerBytes {
		return "", fmt.Errorf("%s did not list them", name)
	}
	return string(out.Stdout), nil
}

func (t Tree) has(file string) bool {
	_, found := slices.BinarySearch(t.Files, file)
	return found
}

// filesIn returns the files at any depth of a directory, or the file itself.
func (t Tree) filesIn(path string) []string {
	if t.has(path) {
		return []string{path}
	}
	from, _ := slices.BinarySearch(t.Files, path+"/")
	to, _ := slices.BinarySearch(t.Files, path+string('/'+1))
	return t.Files[from:to]
}

// above returns dir and the directories above it, up to the root.
func (t Tree) above(dir string) []string {
	var dirs []string
	for ; within(t.Root, dir) && dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// nearest returns the closest directory, from dir upwards, that has one of the files, or else the root.
func (t Tree) nearest(dir string, names ...string) string {
	for _, dir := range t.above(dir) {
		if slices.ContainsFunc(names, func(name string) bool { return t.has(dir + "/" + name) }) {
			return dir
		}
	}
	return t.Root
}

// named returns the files with one of these names.
func (t Tree) named(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(t.Files), func(file string) bool { return !slices.Contains(names, filepath.Base(file)) })
}

// shown is a path as a verdict gives it.
func (t Tree) shown(path string) string {
	rel, _ := filepath.Rel(t.Root, path)
	return strings.Trim(fmt.Sprintf("%q", rel), `"`)
}

// within reports whether path is dir, or lies in it.
func within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/')
}

func inAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// oneOf reports whether a list of words, with one space between them, has the word.
func oneOf(word, words string) bool {
	return !strings.Contains(word, " ") && strings.Contains(" "+words+" ", " "+word+" ")
}

// matcher compiles its pattern at the first use, so that no start of a program pays for it.
func matcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}
