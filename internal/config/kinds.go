package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/task"
)

// RepoFile holds a repository's own kinds.
const RepoFile = ".rouse.yaml"

var builtInKinds = map[string]Kind{
	// An experiment's result is about the code that it ran, whatever has changed since.
	"experiment":    {Contract: task.Contract{NoWorkspace: true}},
	task.DoctorKind: {},
}

// Classifier returns the classifier of a kind. Only the user's config can name one.
func (c Config) Classifier(kind string) Command { return c.Kinds[strings.ToLower(kind)].Classifier }

// Contract returns the contract of a kind: the user's, else that of the
// repository around dir, else a built-in one.
func (c Config) Contract(kind, dir string) (task.Contract, error) {
	name := strings.ToLower(kind)
	if found, ok := c.Kinds[name]; ok {
		return found.Contract, nil
	}
	repo, err := repoKinds(dir)
	if err != nil {
		return task.Contract{}, err
	}
	known := maps.Clone(builtInKinds)
	maps.Copy(known, repo)
	if found, ok := known[name]; ok {
		return found.Contract, nil
	}
	delete(known, task.DoctorKind)
	maps.Copy(known, c.Kinds)
	return task.Contract{}, fmt.Errorf("there is no kind %q: use one of %s, or add it under kinds in %s or in the repository's %s",
		kind, strings.Join(slices.Sorted(maps.Keys(known)), ", "), c.Path, RepoFile)
}

// repoKinds reads the nearest RepoFile between dir and the root of its
// repository. Outside one, only dir is looked in: a parent may be anyone's.
func repoKinds(dir string) (map[string]Kind, error) {
	for _, place := range upToRepoRoot(dir) {
		path := filepath.Join(place, RepoFile)
		data, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return parseRepo(path, data, dir)
	}
	return nil, nil
}

func upToRepoRoot(dir string) []string {
	var places []string
	for place := dir; ; place = filepath.Dir(place) {
		places = append(places, place)
		if _, err := os.Lstat(filepath.Join(place, ".git")); err == nil {
			return places
		}
		if place == filepath.Dir(place) {
			return places[:1]
		}
	}
}

func parseRepo(path string, data []byte, taskDir string) (map[string]Kind, error) {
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
		if err := kind.validate(); err != nil {
			return nil, fmt.Errorf("%s has a bad value: kinds.%s: %w", path, name, err)
		}
		kind.Watch, kind.Output = rebase(kind.Watch, filepath.Dir(path), taskDir), rebase(kind.Output, filepath.Dir(path), taskDir)
		file.Kinds[name] = kind
	}
	return file.Kinds, nil
}

// rebase turns globs relative to the file into globs relative to the task's directory.
func rebase(globs []string, fileDir, taskDir string) []string {
	up, _ := filepath.Rel(taskDir, fileDir)
	var rebased []string
	for _, glob := range globs {
		if !filepath.IsAbs(glob) {
			glob = filepath.Join(up, glob)
		}
		rebased = append(rebased, glob)
	}
	return rebased
}
