package inputs

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/cmdline"
)

// node reads the package.json files of an npm, pnpm, yarn or bun workspace.
type node struct{}

const (
	nodeTests    = "vitest jest mocha ava tap tape jasmine node tsx"
	nodeLinters  = "eslint oxlint stylelint prettier biome vue-tsc svelte-check"
	nodeBuilders = "tsc tsup vite"
	// taskRunners run the scripts of any package, by rules of their own.
	taskRunners = "turbo nx"
	// nodeLocks say what is installed, and how scripts are run.
	nodeLocks = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb .npmrc .yarnrc.yml"
)

func isManager(program string) bool { return oneOf(program, "npm pnpm yarn bun") }

func (node) knows(words []string) bool {
	return isManager(words[0]) || oneOf(words[0], strings.Join([]string{nodeTests, nodeLinters, nodeBuilders, taskRunners}, " "))
}

var (
	nodeCode = language{
		programs: strings.Fields("child_process execa cross-spawn shelljs tinyexec nano-spawn 'zx' \"zx\" Bun.spawn Deno.Command"),
		climbs:   strings.Fields("find-up findUp pkg-dir app-root-path find-root find-workspace searchForWorkspaceRoot INIT_CWD npm_config_local_prefix"),
		here:     strings.Fields("__dirname __filename import.meta. cwd() resolve("),
		up:       []string{"dirname("},
		idioms:   strings.NewReplacer("dirname(fileURLToPath(", "", "dirname(__filename)", ""),
		anchors:  []string{"from", "import", "require", "mock", "importActual", "requireActual", "import.meta.glob", "reference path="},
	}
	nodeSettings = matcher(`^(\..+|patches|.*\.(jsonc?|ya?ml|toml|[cm]?[jt]s|lockb?))$`)
)

func (n node) add(ctx context.Context, q *query, step Step) error {
	tool := step.Words[0]
	switch {
	case isManager(tool):
		return n.addScripts(ctx, q, step)
	case oneOf(tool, taskRunners):
		q.runsAnywhere()
		return nil
	}
	own := q.nearest(step.Dir, "package.json")
	isScript := oneOf(tool, "node tsx") && !strings.Contains(strings.Join(step.Words, " "), "test")
	if tool == "tsc" && (slices.Contains(step.Words, "-b") || slices.Contains(step.Words, "--build")) {
		// It builds the projects that its own refers to, too.
		q.builds = append(q.builds, q.Root)
	} else if isScript || oneOf(tool, nodeBuilders) {
		q.builds = append(q.builds, own)
	}
	return n.addPackage(ctx, q, own, step)
}

func (node) addPackage(ctx context.Context, q *query, own string, step Step) error {
	if q.IsEverything() {
		return nil
	}
	m := q.newMembers("the workspace's manifests", nodeCode, []string{own}, nodeSettings)
	q.countNames("package.json")
	for dir, p := range packagesOf(q.Tree) {
		// The package around a workspace is not installed in it.
		if !slices.Contains(m.ancestors, dir) {
			m.byName[p.Name] = append(m.byName[p.Name], dir)
		}
	}
	m.namesIn = func(w word) []string {
		if steps := strings.Split(w.text, "/"); len(steps) > 1 {
			return append(steps, steps[0]+"/"+steps[1], steps[len(steps)-2]+"/"+steps[len(steps)-1])
		} else if !w.quoted {
			return nil
		}
		return []string{w.text}
	}
	delete(m.byName, "")
	tool := step.Words[0]
	m.include(m.find(m.ancestors, matcher(`^(package\.json|[jt]sconfig\.json)$|^\.?(vite|babel|swc|postcss|`+tool+`)(st)?(rc|\.)`))...)
	return m.searchAll(ctx, step, oneOf(tool, nodeTests))
}

// choosers are the options by which each manager picks packages by name, or by directory.
var choosers = map[string]string{"npm": "-w --workspace --prefix", "pnpm": "-F --filter -C --dir", "yarn": "workspace --cwd", "bun": "-F --filter --cwd"}

// addScripts adds the script that a manager runs in other packages.
func (n node) addScripts(ctx context.Context, q *query, step Step) error {
	call, chosen := n.chosen(q, step)
	if len(chosen) == 0 {
		q.runsAnywhere()
	}
	q.plan.Scripts = true
	for _, dir := range chosen {
		if err := q.addSteps(ctx, q.plan.stepsOf(cmdline.Read(call, false, dir), q.Root, false)); err != nil {
			return err
		}
		// A script that is not understood still reads its package, and what that depends on.
		if q.Reach != "" {
			if err := n.addPackage(ctx, q, dir, Step{dir, call}); err != nil {
				return err
			}
		}
	}
	return nil
}

// chosen returns the command without its choice of packages, and their directories. It
// returns none unless each is chosen by its name or its directory.
func (node) chosen(q *query, step Step) (call, dirs []string) {
	packages := packagesOf(q.Tree)
	for i := 0; i < len(step.Words); i++ {
		switch option, value, joined := strings.Cut(step.Words[i], "="); {
		case option == "--":
			return append(call, step.Words[i:]...), dirs
		case oneOf(option, choosers[step.Words[0]]):
			if !joined && i+1 < len(step.Words) {
				i++
				value = step.Words[i]
			}
			before := len(dirs)
			for _, dir := range slices.Sorted(maps.Keys(packages)) {
				if name := packages[dir].Name; name == value || filepath.Base(name) == value || dir == absolute(step.Dir, value) {
					dirs = append(dirs, dir)
				}
			}
			if len(dirs) == before {
				return nil, nil
			}
		case oneOf(option, "-r --recursive -w -ws --filter-prod") || strings.Contains(option, "workspace"):
			return nil, nil
		default:
			call = append(call, step.Words[i])
		}
	}
	return call, dirs
}

// runsAnywhere is for a command that may read and build every package.
func (q *query) runsAnywhere() {
	q.trees, q.builds = append(q.trees, q.Root), append(q.builds, q.Root)
}

type nodePackage struct {
	Name    string
	Scripts map[string]string
	// searched is the part of the manifest that can lead a check to other files.
	searched string
}

func readPackage(data []byte) (p nodePackage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &p) != nil || json.Unmarshal(data, &fields) != nil {
		return nodePackage{searched: string(data)}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		// The scripts that a job runs are its steps.
		if !oneOf(key, "name scripts workspaces repository homepage bugs description keywords files directories lint-staged license") {
			p.searched += string(fields[key]) + "\n"
		}
	}
	return p
}

// packagesOf returns every package of the tree by its directory. Those that a workspace does not list can be linked too.
func packagesOf(tree Tree) map[string]nodePackage {
	packages := map[string]nodePackage{}
	for _, file := range tree.named("package.json") {
		packages[filepath.Dir(file)] = readPackage(content(file))
	}
	return packages
}
