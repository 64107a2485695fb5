package follow

import (
	"errors"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/yamlfile"
)

// isOn reads the config's one key that a hook needs. Asking the worker would
// start it, and the whole config's decoder would slow the start of every hook.
func isOn(env program.Env) (bool, error) {
	path, err := home.FindConfig(env)
	if err != nil {
		return false, err
	}
	data, err := yamlfile.ReadConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	documents, err := yamlfile.Documents(path, data)
	if err != nil || len(documents) == 0 {
		return err == nil, err
	}
	var keys map[string]yaml.Node
	if err := documents[0].Decode(&keys); err != nil {
		return false, err
	}
	on := true
	for key, value := range keys {
		if strings.EqualFold(key, "follow") {
			err = value.Decode(&on)
		}
	}
	return on && err == nil, err
}
