package inputs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tsc asks the TypeScript compiler. It cannot list the files of a build with -b, and some other options write files
// or never end. So a command with an option that is not named here is left to node.
type tsc struct{}

func (tsc) knows(words []string) bool {
	return words[0] == "tsc" && !slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "@") || strings.HasPrefix(word, "-") && !oneOf(word, tscOptions)
	})
}

const tscOptions = "-p --project --noEmit --pretty --strict --skipLibCheck --incremental --declaration --emitDeclarationOnly --outDir --module --target"

func (tsc) add(ctx context.Context, q *query, step Step) error {
	args, project := step.Words[1:], step.Dir
	for i, arg := range args {
		if i > 0 && oneOf(args[i-1], "-p --project") {
			project = absolute(step.Dir, arg)
		}
	}
	compiler := "tsc"
	for dir := step.Dir; dir != "/" && compiler == "tsc"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir + "/node_modules/.bin/tsc"); err == nil {
			compiler = dir + "/node_modules/.bin/tsc"
		}
	}
	out, err := q.run(ctx, step.Dir, q.plan.Env, slices.Concat([]string{compiler}, args, []string{"--listFilesOnly"})...)
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for line := range strings.Lines(out) {
		if file := absolute(step.Dir, strings.TrimRight(line, "\r\n")); !strings.Contains(file, "/node_modules/") {
			listed[file], listed[resolved(file)] = true, true
		}
	}
	if len(listed) == 0 {
		return errors.New("tsc listed no file")
	}
	q.about("tsc", q.shown(project))
	q.listed, q.forgets = append(q.listed, func(path string) bool { return listed[path] }), true
	if !slices.Contains(args, "--noEmit") {
		q.builds = append(q.builds, q.nearest(project, "package.json"))
	}
	// Settings can extend a JSON file of any name, and a lock file stands for node_modules.
	q.countNames(nodeLocks)
	q.settings = append(q.settings, func(path string, _ bool) bool { return path == project || oneOf(filepath.Ext(path), ".json .jsonc") })
	return nil
}
