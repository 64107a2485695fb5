package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/plumbing/repo"
	"github.com/rouse/rouse/internal/plumbing/yamlfile"
	"github.com/rouse/rouse/task"
)

// RepoFile holds a repository's own kinds.
const RepoFile = ".rouse.yaml"

// Kind is a named contract.
type Kind struct {
	task.Contract `json:",squash"` //nolint:staticcheck // The tag is read by viper's decoder.
	Classifier    Command          `json:"classifier"`
	// Match picks the kind for a command that names none, and Unless rules that out.
	Match  []cmdline.Pattern `json:"match"`
	Unless []cmdline.Pattern `json:"unless"`
	// Targets picks the kind for a task runner, such as make or npm, if each name that it is given fits one of these globs.
	Targets []string `json:"targets"`
	// ReportOptions are the command's options that name a file for it to write.
	ReportOptions []string `json:"report_options"`
	// RefreshKey tells `refresh: false` from no such key. The value that counts is the contract's.
	RefreshKey *bool `json:"refresh"`
	// Rewrites is a key of release 0.2.0. It is read only to tell the user what has replaced it.
	Rewrites any `json:"rewrites"`
}

// maxPatternBytes is the limit on one pattern of match or unless.
const maxPatternBytes = 1 << 10

func (k Kind) validate() error {
	switch {
	case k.Kind != "":
		return errors.New("a kind cannot name another kind: copy its keys")
	case k.Push != "":
		return errors.New("push is no key of a kind: did you mean ci?")
	case k.Matched:
		return errors.New("matched is no key of a kind: did you mean match?")
	case len(k.Match)+len(k.Unless)+len(k.Targets)+len(k.ReportOptions) > 4*task.MaxListItems:
		return fmt.Errorf("match, unless, targets and report_options have over %d entries: combine some", 4*task.MaxListItems)
	}
	for _, p := range slices.Concat(k.Match, k.Unless) {
		if strings.TrimSpace(string(p)) == "" || len(p) > maxPatternBytes {
			return fmt.Errorf("the pattern %.40q is empty or over %d bytes: write one like 'go test *'", p, maxPatternBytes)
		}
	}
	for _, glob := range k.Targets {
		if _, err := filepath.Match(glob, ""); err != nil || glob == "" {
			return fmt.Errorf("%.40q in targets is no glob: write one like 'test:*'", glob)
		}
	}
	return errors.Join(k.Validate(), k.Classifier.validate())
}

//go:embed builtin_kinds.yaml
var builtInKindsFile []byte

var builtInKinds = sync.OnceValue(func() map[string]Kind {
	kinds, err := parseKinds("builtin_kinds.yaml", builtInKindsFile)
	if err != nil {
		panic(err) // The file is part of the program, and a test reads it.
	}
	kinds[task.DoctorKind], kinds[task.NoKind] = Kind{}, Kind{}
	return kinds
})

// Classifier returns the classifier of a kind. Only the user's config can name one.
func (c Config) Classifier(kind string) Command { return c.Kinds[strings.ToLower(kind)].Classifier }

// WithKind lays a spec's contract over the kind that it names.
func (c Config) WithKind(spec task.Spec) (task.Spec, error) {
	spec, _, err := c.overKind(spec)
	// Only a task of this user's own, which goes through ChooseKind, is ever run again.
	spec.Contract.Refresh = false
	return spec, err
}

func (c Config) overKind(spec task.Spec) (task.Spec, Kind, error) {
	if spec.Contract.Kind == "" {
		return spec, Kind{}, nil
	}
	kind, err := c.kind(spec.Contract.Kind, spec.Dir)
	spec.Contract = spec.Contract.Over(kind.Contract)
	return spec, kind, err
}

// kind returns the user's kind of this name, else that of the repository around
// dir, else a built-in one.
func (c Config) kind(given, dir string) (Kind, error) {
	name := strings.ToLower(given)
	if found, ok := c.Kinds[name]; ok || name == task.NoKind {
		return found, nil
	}
	ofRepo, err := repoKinds(dir)
	if err != nil {
		return Kind{}, err
	}
	known := maps.Clone(builtInKinds())
	maps.Copy(known, ofRepo)
	if found, ok := known[name]; ok {
		_, fromRepo := ofRepo[name]
		found.Refresh = c.refreshedBuiltIns[name] && !fromRepo
		return found, nil
	}
	delete(known, task.DoctorKind)
	maps.Copy(known, c.Kinds)
	return Kind{}, fmt.Errorf("there is no kind %q: use one of %s, or add it under kinds in %s or in the repository's %s",
		given, strings.Join(slices.Sorted(maps.Keys(known)), ", "), c.Path, RepoFile)
}

// repoKinds reads the nearest RepoFile between dir and the root of its repository.
func repoKinds(dir string) (map[string]Kind, error) {
	for _, place := range repo.Folders(dir) {
		path := filepath.Join(place, RepoFile)
		data, err := yamlfile.ReadConfig(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		kinds, err := parseKinds(path, data)
		for _, kind := range kinds {
			for _, globs := range [][]string{kind.Watch, kind.Output, kind.Ignore, kind.Writes, kind.MayWrite} {
				for i, glob := range globs {
					globs[i] = rebase(glob, place, dir)
				}
			}
		}
		return kinds, err
	}
	return nil, nil
}

// parseKinds reads a file that holds only kinds, none of which may run a command.
func parseKinds(path string, data []byte) (map[string]Kind, error) {
	var file struct {
		Kinds map[string]Kind `json:"kinds"`
	}
	if err := decode(path, data, &file); err != nil {
		return nil, err
	}
	for name, kind := range file.Kinds {
		if len(kind.Probes)+len(kind.OnlyIf)+len(kind.Classifier) > 0 {
			return nil, fmt.Errorf("%s: kinds.%s runs a command (probe, only_if or classifier), which a repository may not ask for: move that kind to your own config", path, name)
		}
		if kind.Refresh {
			return nil, fmt.Errorf("%s: kinds.%s has refresh, which a repository may not turn on: move that kind to your own config, or use --refresh", path, name)
		}
		if err := kind.validate(); err != nil {
			return nil, fmt.Errorf("%s has a bad value: kinds.%s: %w", path, name, err)
		}
	}
	return file.Kinds, nil
}

// rebase turns a glob relative to the file into one relative to the task's directory.
func rebase(glob, fileDir, taskDir string) string {
	if filepath.IsAbs(glob) {
		return glob
	}
	up, _ := filepath.Rel(taskDir, fileDir)
	return filepath.Join(up, glob)
}
