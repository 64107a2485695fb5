package inputs

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// Plan is what must be kept from dispatch to ask for a job's inputs later, when its environment may have been deleted.
type Plan struct {
	Steps []Step
	// Env holds only the variables that find a toolchain and choose its target.
	Env program.Env
	// Leads names the variables whose values may lead to files of the work tree.
	Leads []string `json:",omitempty"`
	// Scripts is set if a step comes from a package script.
	Scripts bool `json:",omitempty"`
}

// Step is one program of a job. One that is not understood has no words.
type Step struct {
	Dir   string   `json:",omitempty"`
	Words []string `json:",omitempty"`
}

const (
	toolchainVariables = `PATH HOME XDG_CONFIG_HOME XDG_CACHE_HOME CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN CGO_ENABLED CC ` +
		`GOFLAGS GOOS GOARCH GOAMD64 GOARM GOARM64 GOWORK GOPATH GOMODCACHE GOCACHE GOROOT GOENV GOEXPERIMENT GO111MODULE GOTOOLCHAIN`
	// harmlessOptions are those of wrappers, such as npx and uv run, that change neither the directory nor the code that runs.
	harmlessOptions = "-- -m -n -k -s -q -y --yes --no-install --frozen --locked --offline --no-sync --package --group --extra --all-extras --all-packages"
)

var (
	// loadsCode matches the variables that make a toolchain load more code.
	loadsCode = matcher(`^(PYTHONPATH|MYPYPATH|PYTEST_(ADDOPTS|PLUGINS)|NODE_(PATH|OPTIONS)|RUSTC(_WORKSPACE_WRAPPER)?|CARGO_TARGET_.*_(RUNNER|LINKER))$`)
	// expands matches what only a running shell could tell, and input from a file.
	expands = matcher("\\$[\\w({@*]|[`<]")
	isWord  = matcher(`^\w+$`)
)

// NewPlan returns nil for a job that no toolchain knows. It reads no file and runs nothing.
func NewPlan(command cmdline.Command, env program.Env, root string) *Plan {
	p := &Plan{Env: env.Filter(func(name string) bool { return oneOf(name, toolchainVariables) })}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		p.noteVariable(name, value, root)
	}
	p.Steps = p.stepsOf(command, root, true)
	if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Words != nil }) {
		return nil
	}
	return p
}

func (p *Plan) noteVariable(name, value, root string) {
	relative := strings.Contains(value, "..") || strings.Contains(value, "/") && value[0] != '/' && !strings.Contains(value, "://")
	loads := loadsCode(name) && value != "" && (!strings.HasPrefix(value, "--max-old-space-size") || strings.Contains(value, " "))
	if name != "PATH" && name != "_" && (relative || loads || strings.Contains(value, root)) {
		p.Leads = appendNew(p.Leads, name)
	}
}

// stepsOf returns the programs that a command runs. whole says that it is the whole job.
func (p *Plan) stepsOf(command cmdline.Command, root string, whole bool) []Step {
	var steps []Step
	var lines []string
	for _, c := range command.All() {
		lines = append(lines, c.Line)
		understood := !c.Unknown && !expands(c.Line)
		if len(c.Forms) > 0 {
			wrappers := c.Forms[0][:len(c.Forms[0])-len(c.Words())+1]
			understood = c.Dir != "" && !slices.ContainsFunc(wrappers, changesWhatRuns)
			lines = append(lines, wrappers...)
			p.Scripts = p.Scripts || len(c.Parts) > 0 && isManager(c.Words()[0])
		}
		switch leaf := len(c.Forms) > 0 && len(c.Parts) == 0; {
		case !understood, leaf && toolchainOf(c.Words()) == nil:
			steps = append(steps, Step{Dir: c.Dir})
		case leaf:
			steps = append(steps, Step{c.Dir, c.Words()})
		}
	}
	for word := range strings.FieldsFuncSeq(strings.Join(lines, " "), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }) {
		switch name, value, assigns := strings.Cut(word, "="); {
		case !assigns || !isWord(name):
		case !oneOf(name, toolchainVariables):
			p.noteVariable(name, value, root)
		case whole && len(steps) == 1 && isWord(value) && !slices.Contains(steps[0].Words, word):
			p.Env = p.Env.With(name, value)
		default:
			steps = append(steps, Step{})
		}
	}
	return steps
}

// changesWhatRuns reports whether a word before a program's arguments may be an unknown option, or a script of the project.
func changesWhatRuns(word string) bool {
	if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(word, "-") {
		return !oneOf(name, harmlessOptions)
	} else if name != word {
		return false
	}
	return strings.Contains(word, "/") && !strings.Contains(word, "node_modules/.bin/") && !strings.Contains(word, "venv/bin/")
}
