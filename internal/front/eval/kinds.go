package eval

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/internal/plumbing/yamlfile"
)

// kinds holds named contracts as they were written. The worker checks them.
type kinds map[string]map[string]any

// userKinds takes the kinds from the user's config, and nothing else: no
// channel, waker, reporter or HTTP source.
func userKinds(path string) (kinds, error) {
	data, err := yamlfile.ReadConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		return kinds{}, nil
	}
	if err != nil {
		return nil, err
	}
	from := &source{file: path}
	roots, err := documents(from, data)
	if len(roots) == 0 {
		return kinds{}, err
	}
	found := kinds{}
	for key, value := range roots[0].entries() {
		if strings.EqualFold(key, "kinds") {
			found = readKinds(value, filepath.Dir(path))
		}
	}
	return found, from.err()
}

// readKinds makes each classifier's path absolute, since the kinds will move
// away from dir.
func readKinds(n node, dir string) kinds {
	found := kinds{}
	for name, entry := range n.entries() {
		kind := map[string]any{}
		for key, field := range entry.entries() {
			var value any
			if err := field.value.Decode(&value); err != nil {
				field.fault("%s: %v", key, err)
			}
			if argv, _ := value.([]any); len(argv) > 0 && strings.EqualFold(key, "classifier") {
				if path, _ := argv[0].(string); strings.Contains(path, "/") && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
					argv[0] = filepath.Join(dir, path)
				}
			}
			kind[key] = value
		}
		found[strings.ToLower(name)] = kind
	}
	return found
}

// configWith returns a config that has these kinds, the later ones winning, and no channel.
func configWith(layers ...kinds) ([]byte, error) {
	all := kinds{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return yaml.Marshal(map[string]any{"notify": []string{}, "kinds": all})
}
