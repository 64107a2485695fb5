package inputs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// golang asks go list.
type golang struct{}

func (golang) knows(words []string) bool {
	return words[0] == "go" && len(words) > 1 && oneOf(words[1], "build vet test")
}

// A flag that is in none of these lists may name more files or a program, as -overlay and -exec do.
const (
	goChoosingSwitches = "race msan asan"
	goChoosingValues   = "tags mod"
	goSwitches         = "v x a trimpath buildvcs modcacherw json short failfast cover benchmem fullpath"
	goValues           = "o p ldflags count run skip bench benchtime timeout parallel cpu shuffle vet covermode coverprofile"
)

// goListFormat prints a line for each package: its directory, its path, whether it was asked for, what
// keeps its files from being known, whether it can start a program, whether it has tests, and its go:embed patterns.
const goListFormat = `{{if not .Standard}}{{.Dir}}	{{.ImportPath}}	{{not .DepOnly}}	{{if .Error}}broken{{else if or .CgoFiles .SFiles .SwigFiles}}native{{end}}	` +
	`{{range .Imports}}{{if eq . "os/exec" "plugin" "go/build" "go/importer"}}starts{{end}}{{end}}	{{if or .TestGoFiles .XTestGoFiles}}tests{{end}}` +
	`{{range .EmbedPatterns}}	{{.}}{{end}}{{range .TestEmbedPatterns}}	{{.}}{{end}}{{range .XTestEmbedPatterns}}	{{.}}{{end}}{{end}}`

var goCode = language{
	programs: strings.Fields("StartProcess( syscall.Exec( ForkExec( unix.Exec("),
	// A helper that finds the root of its module starts from one of these.
	climbs: strings.Fields("Getwd( runtime.Caller( filepath.Abs("),
	quotes: "\"`",
}

func (g golang) add(ctx context.Context, q *query, step Step) error {
	// GONOPROXY would send private modules past the proxy that is turned off.
	env := q.plan.Env.With("GOPROXY", "off").With("GONOPROXY", "none").With("GOVCS", "*:off").With("PWD", step.Dir)
	defaults, err := q.run(ctx, step.Dir, env, "go", "env", "GOFLAGS")
	if err != nil {
		return err
	}
	flags, patterns, err := g.arguments(append(strings.Fields(defaults), step.Words[2:]...))
	if err != nil {
		return err
	}
	tests, withTestFiles := step.Words[1] == "test", step.Words[1] != "build"
	list := []string{"go", "list", "-e", "-deps", "-buildvcs=false", fmt.Sprint("-test=", withTestFiles), "-f", goListFormat}
	out, err := q.run(ctx, step.Dir, env, slices.Concat(list, flags, patterns)...)
	if err != nil {
		return err
	}
	// packages is true for those whose test files are read too.
	packages, embedded, starter := map[string]bool{}, []string{}, ""
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) < 6 || fields[3] == "broken" {
			return errors.New("go list found a package that it cannot load")
		}
		dir, name, asked := resolved(fields[0]), strings.Fields(fields[1])[0], fields[2] == "true"
		if fields[4] != "" {
			starter = name
		}
		if !within(q.Root, dir) {
			continue
		}
		if fields[3] == "native" {
			q.reaches(name + " has C or assembly, which may include any file")
		}
		packages[dir] = packages[dir] || asked && withTestFiles
		if tests && asked && fields[5] != "" {
			// A test runs in its package's directory, and can open anything below that by a plain name.
			q.trees = appendNew(q.trees, dir)
		}
		for _, pattern := range fields[6:] {
			embedded = appendNew(embedded, filepath.Join(globEscaper.Replace(dir), strings.TrimPrefix(pattern, "all:")))
		}
	}
	if len(packages) == 0 {
		return errors.New("go list found no package in the work tree")
	}
	compiled := func(path string) bool {
		withTests, found := packages[filepath.Dir(path)]
		return found && oneOf(filepath.Ext(path), ".go .s .S .c .cc .cpp .m .h .syso .pgo") && (withTests || !strings.HasSuffix(path, "_test.go"))
	}
	q.listed = append(q.listed, compiled, func(path string) bool { return matchesOrLiesIn(embedded, path) })
	q.countNames("go.mod go.sum go.work go.work.sum modules.txt")
	for _, pattern := range patterns {
		g.countMatches(q, step.Dir, pattern, withTestFiles)
	}
	if !tests || q.IsEverything() {
		return nil
	}
	if starter != "" {
		q.reaches(starter + " may start a program")
	}
	return g.search(ctx, q, packages, compiled)
}

// countMatches counts all the Go files that a wildcard could match, since a change may have taken a package out of its reach.
func (golang) countMatches(q *query, dir, pattern string, withTests bool) {
	base, _, wild := strings.Cut(pattern, "...")
	if !strings.HasPrefix(pattern, ".") {
		q.about("go list", pattern)
		base, wild = q.Root, wild || !strings.Contains(pattern, "/")
	} else {
		q.about("go list", strings.TrimSuffix("./"+q.shown(absolute(dir, pattern)), "/."))
		base = resolved(absolute(dir, filepath.Dir(base)))
	}
	if wild {
		q.settings = append(q.settings, func(path string, _ bool) bool {
			return filepath.Ext(path) == ".go" && within(base, path) && (withTests || !strings.HasSuffix(path, "_test.go"))
		})
	}
}

// search looks for a way out in the project's code that the tests run, and in the data beside them.
func (golang) search(ctx context.Context, q *query, packages map[string]bool, compiled func(string) bool) error {
	var files []string
	for dir := range packages {
		// The directory is read, as generated files may be ignored.
		entries, err := os.ReadDir(dir)
		if err != nil {
			return errors.New("a package's directory cannot be read")
		}
		for _, entry := range entries {
			if file := filepath.Join(dir, entry.Name()); compiled(file) {
				files = append(files, file)
			}
		}
		if slices.Contains(q.trees, dir) {
			files = append(files, slices.DeleteFunc(slices.Clone(q.filesIn(dir)), IsCode)...)
		}
	}
	s := searcher{query: q, language: goCode}
	s.follow = func(w word) {
		if w.goesUp {
			s.leaves(w.file)
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if err := s.search(ctx, file, true); err != nil || q.Reach != "" {
			return err
		}
	}
	return nil
}

// arguments returns the flags that choose files, and the packages.
func (golang) arguments(args []string) (flags, patterns []string, err error) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !joined && oneOf(name, goChoosingValues+" "+goValues) && args[i][0] == '-' && i+1 < len(args) {
			i++
			value = args[i]
		} else if !strings.HasPrefix(args[i], "-") && !strings.HasSuffix(args[i], ".go") {
			patterns = append(patterns, args[i])
			continue
		}
		switch {
		case name == "mod" && value == "mod":
			// With that, go list would rewrite go.mod.
			flags = append(flags, "-mod=readonly")
		case oneOf(name, goChoosingValues):
			flags = append(flags, "-"+name+"="+value)
		case oneOf(name, goChoosingSwitches):
			flags = append(flags, args[i])
		case !oneOf(name, goSwitches+" "+goValues):
			return nil, nil, errors.New("go has an argument that Rouse does not know")
		}
	}
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	return flags, patterns, nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `*`, `\*`, `?`, `\?`)

// matchesOrLiesIn reports whether a glob matches a path, or a directory above it.
func matchesOrLiesIn(globs []string, path string) bool {
	for ; len(globs) > 0 && path != "/"; path = filepath.Dir(path) {
		for _, glob := range globs {
			// A path that ends in a slash stands for any file in its directory.
			if strings.HasSuffix(path, "/") {
				glob = filepath.Dir(glob) + "/"
			}
			if ok, _ := filepath.Match(glob, path); ok {
				return true
			}
		}
	}
	return false
}
