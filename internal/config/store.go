package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/yamlfile"
)

// Store reads config files afresh on each use, and keeps the last good copy of
// each, so that a file that breaks while tasks run loses no notice.
type Store struct {
	dir   string
	check func(Config) error

	mu   sync.Mutex
	good map[string]version
}

type version struct {
	data   []byte
	config Config
}

// NewStore returns a store that keeps its copies in dir. check finds the faults
// that only a channel or an agent can see, and a file with one is not good.
func NewStore(dir string, check func(Config) error) *Store {
	return &Store{dir: dir, check: check, good: map[string]version{}}
}

// Load returns the file as it is now, or what is wrong with it. A missing file
// gives the defaults, which from then on are the last good version.
func (s *Store) Load(path string) (Config, error) {
	data, err := readIfPresent(path)
	if err != nil {
		return Config{}, err
	}
	return s.adopt(path, data)
}

// Fault says what is wrong with the file. Unlike Load, it does not adopt an empty or
// missing file, since an editor may be in the middle of saving it.
func (s *Store) Fault(path string) error {
	data, err := readIfPresent(path)
	if err == nil && len(data) > 0 {
		_, err = s.adopt(path, data)
	}
	return err
}

func readIfPresent(path string) ([]byte, error) {
	data, err := yamlfile.ReadConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, misnamed(path)
	}
	return data, err
}

// misnamed catches a config.yml, whose channels would go unused without a word.
func misnamed(path string) error {
	stem, isYAML := strings.CutSuffix(path, ".yaml")
	if _, err := os.Stat(stem + ".yml"); isYAML && err == nil {
		return fmt.Errorf("%s.yml is not read: rename it to %s", stem, path)
	}
	return nil
}

// LastGood is Load for a task that has been promised its notice. A file that is
// broken, or is empty or missing as in the middle of a save, reads as it last did.
func (s *Store) LastGood(path string) Config {
	if data, err := yamlfile.ReadConfig(path); err == nil && len(data) > 0 {
		if config, err := s.adopt(path, data); err == nil {
			return config
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.good[path]; !ok {
		data, _ := os.ReadFile(s.copyOf(path))
		config, _ := Parse(path, data)
		s.good[path] = version{data: data, config: config}
	}
	return s.good[path].config
}

func (s *Store) adopt(path string, data []byte) (Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.good[path]; ok && bytes.Equal(known.data, data) {
		return known.config, nil
	}
	config, err := Parse(path, data)
	if err != nil {
		return Config{}, err
	}
	if err := s.check(config); err != nil {
		return Config{}, fmt.Errorf("%s has a bad value: %w", path, err)
	}
	s.good[path] = version{data: data, config: config}
	// The copy matters only if the worker restarts while the file is broken.
	if os.MkdirAll(s.dir, 0o700) == nil {
		_ = renameio.WriteFile(s.copyOf(path), data, 0o600, renameio.WithTempDir(s.dir))
	}
	return config, nil
}

func (s *Store) copyOf(path string) string {
	return filepath.Join(s.dir, string(envelope.Sum([]byte(path))[:16])+".yaml")
}
