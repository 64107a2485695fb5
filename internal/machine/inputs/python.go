package inputs

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// python reads the pyproject.toml files of a uv workspace, or of any other repository with several projects.
type python struct{}

func (python) knows(words []string) bool {
	return oneOf(words[0], "pytest py.test mypy pyright basedpyright ruff flake8 pylint")
}

var (
	pythonCode = language{
		programs: append(strings.Fields("create_subprocess os.system os.exec os.spawn popen pexpect plumbum pytester testdir"), "import subprocess", "from subprocess", ", subprocess"),
		climbs:   strings.Fields("rootdir rootpath pardir pyprojroot rootutils walk_packages iter_modules"),
		here:     strings.Fields("__file__ __path__ cwd( resolve( absolute( abspath( request.path fspath"),
		up:       strings.Fields(".parent dirname("),
		quotes:   `"'`,
		idioms: strings.NewReplacer("__file__).parents", ".parents", "__file__).parent", "", "__file__).resolve().parents", ".parents", "__file__).resolve().parent", "",
			"dirname(__file__)", "", "dirname(os.path.abspath(__file__))", ""),
	}
	pythonSettings = matcher(`^(\..+|conftest\.py|__init__\.py|.*\.(toml|ini|cfg|lock)|requirements.*\.txt|pyrightconfig\.json|pylintrc)$`)
	separators     = strings.NewReplacer("_", "-", ".", "-")
)

func (p python) add(ctx context.Context, q *query, step Step) error {
	tool := strings.Replace(step.Words[0], ".", "", 1)
	starts := p.starts(q, step)
	m := q.newMembers("the workspace's manifests", pythonCode, starts, pythonSettings)
	if m.fromAbove = tool == "pytest" && !inAny(starts, step.Dir); m.fromAbove {
		m.climbs = slices.Concat(m.climbs, strings.Fields("cwd( glob( walk( listdir( iterdir( scandir("))
	}
	q.countNames("pyproject.toml setup.py setup.cfg")
	for _, file := range q.named("pyproject.toml", "setup.py") {
		dir, project := filepath.Dir(file), readProject(content(filepath.Dir(file)+"/pyproject.toml"))
		if slices.Contains(m.ancestors, dir) {
			continue
		}
		// A package is also found by the group of an entry point, and pytest loads every plugin that is installed.
		for _, name := range append(slices.Collect(maps.Keys(project.Project.EntryPoints)), separators.Replace(strings.ToLower(project.Project.Name))) {
			m.byName[name] = appendNew(m.byName[name], dir)
		}
		if strings.Contains(string(content(file))+string(content(dir+"/setup.cfg")), "pytest11") {
			m.include(dir)
		}
	}
	// Ruff follows no import.
	if tool != "ruff" {
		p.addImportNames(m)
	}
	// The directory that a job runs in, or that has a conftest.py, is often on Python's path.
	for _, neighbour := range m.find(m.ancestors, func(string) bool { return true }) {
		if name := stem(filepath.Base(neighbour)); !isTestDir(name) || m.fromAbove {
			m.byName[name] = appendNew(m.byName[name], neighbour)
		}
	}
	delete(m.byName, "")
	m.namesIn = func(w word) []string {
		if !w.inImport && (!w.quoted || !w.mayBePath()) {
			return nil
		}
		return append(strings.Split(w.text, "."), w.text, separators.Replace(strings.ToLower(w.text)))
	}
	m.include(m.find(m.ancestors, matcher(`^(conftest\.py|__init__\.py|setup\.cfg)$|^\.?`+strings.TrimPrefix(tool, "based")))...)
	for _, dir := range m.ancestors {
		// The project around a workspace depends on all its members, so only its settings for this tool are followed.
		m.searchText(dir+"/pyproject.toml", fmt.Sprintf("%q", readProject(content(dir + "/pyproject.toml")).Tool[tool]), false)
		if _, section, found := strings.Cut(string(content(dir+"/tox.ini")), "["+tool+"]"); found {
			m.searchText(dir+"/tox.ini", section, false)
		}
	}
	return m.searchAll(ctx, step, tool == "pytest")
}

// starts returns the projects that hold the paths of the command, or else its directory.
func (python) starts(q *query, step Step) []string {
	var starts []string
	args := step.Words[1:]
	if step.Words[0] == "ruff" {
		args = args[min(1, len(args)):]
	}
	for i, arg := range args {
		// What follows any other option may be its value, as in --ignore DIR.
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !oneOf(args[i-1], "-q -qq -v -vv -x -s -xvs --strict --check")
		if strings.HasPrefix(arg, "-") || isValue && oneOf(args[i-1], "-k -m -n -p") {
			continue
		}
		name, _, _ := strings.Cut(arg, "::")
		path := resolved(absolute(step.Dir, name))
		if _, err := os.Stat(path); err != nil || isValue {
			path = step.Dir
		}
		starts = appendNew(starts, q.nearest(path, "pyproject.toml", "setup.py"))
	}
	if len(starts) == 0 {
		return []string{q.nearest(step.Dir, "pyproject.toml", "setup.py")}
	}
	return starts
}

// addImportNames makes the names of each project's packages and modules stand for it. Those in a namespace go by their last step.
func (python) addImportNames(m *members) {
	for _, file := range m.Files {
		if !oneOf(filepath.Ext(file), ".py .pyi .pyx") {
			continue
		}
		project := m.nearest(filepath.Dir(file), "pyproject.toml", "setup.py")
		top := project
		for top != file && (top == project || !m.has(top+"/__init__.py")) {
			top += "/" + firstStep(top, file)
		}
		name, inTests := stem(filepath.Base(top)), isTestDir(firstStep(project, file))
		if slices.Contains(m.ancestors, project) {
			// A project around the others is not imported as a whole.
			project = top
		}
		if !inTests {
			m.byName[name] = appendNew(m.byName[name], project)
		}
	}
}

func isTestDir(name string) bool { return name == "test" || name == "tests" }

type pythonProject struct {
	Project struct {
		Name         string
		Dependencies []string
		Optional     map[string][]string `toml:"optional-dependencies"`
		EntryPoints  map[string]any      `toml:"entry-points"`
	}
	Groups map[string]any `toml:"dependency-groups"`
	Tool   map[string]any
	// searched is the part of the manifest that can lead a check to other files.
	searched string
}

func readProject(data []byte) (p pythonProject) {
	if toml.Unmarshal(data, &p) != nil {
		return pythonProject{searched: string(data)}
	}
	p.searched = fmt.Sprintf("%q", []any{p.Project.Dependencies, p.Project.Optional, p.Groups, p.Tool})
	return p
}
