package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// Options configures Run.
type Options struct {
	// Env is the user's environment.
	Env program.Env
	// Timeout is how long one scenario may take.
	Timeout time.Duration
	// Progress is told of each scenario as it begins.
	Progress func(Scenario)
}

// scratch is a throwaway home with a worker of its own.
type scratch struct {
	root   string
	worker client.Client
}

// Run plays the scenarios one after another: tasks that share a key's value
// share a target, so two at once could change each other's verdicts.
func Run(ctx context.Context, suites []Suite, options Options) (results []Result, err error) {
	userConfig, err := home.FindConfig(options.Env)
	if err != nil {
		return nil, err
	}
	known, err := userKinds(userConfig)
	if err != nil {
		return nil, task.Refuse(err)
	}
	s, err := newScratch(options.Env)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	// A worker that was left half-started could not be told to stop.
	if err := s.worker.EnsureWorker(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	if err := s.configure(ctx, userConfig, known); err != nil {
		return nil, err
	}
	played := 0
	for _, suite := range suites {
		if err := s.configure(ctx, suite.kindsAt.String(), known, suite.kinds); err != nil {
			return nil, err
		}
		for _, scenario := range suite.scenarios {
			options.Progress(scenario)
			played++
			scored, err := s.play(ctx, strconv.Itoa(played), suite.dir, scenario, options.Timeout)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			results = append(results, scored...)
		}
	}
	return results, nil
}

func newScratch(user program.Env) (*scratch, error) {
	root, err := os.MkdirTemp("", "rouse-eval")
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, fmt.Errorf("make a throwaway directory: %w", err)
	}
	// These would lead to the user's own home, cluster or repository.
	env := agents.Scrub(user).Filter(func(name string) bool {
		prefix, _, _ := strings.Cut(name, "_")
		return prefix != "ROUSE" && prefix != "TEMPORAL" && prefix != "GIT"
	})
	env = append(env,
		"ROUSE_HOME="+filepath.Join(root, "home"), "ROUSE_CONFIG="+filepath.Join(root, "config.yaml"), "TEMPORAL_CONFIG_FILE="+os.DevNull,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+root,
		"GIT_AUTHOR_NAME=eval", "GIT_AUTHOR_EMAIL=eval@example.com", "GIT_COMMITTER_NAME=eval", "GIT_COMMITTER_EMAIL=eval@example.com")
	worker, err := client.New(env)
	if err != nil {
		return nil, errors.Join(err, os.Remove(root))
	}
	// An upgrade in the middle of a run must not restart the worker under a scenario.
	worker.AnyBuild = true
	worker.Env = env.With("PATH", string(worker.Install)+string(filepath.ListSeparator)+env.Get("PATH"))
	return &scratch{root: root, worker: worker}, nil
}

// configure gives the worker these kinds. If it cannot read them, the fault is origin's.
func (s *scratch) configure(ctx context.Context, origin string, layers ...kinds) error {
	path := s.worker.Env.Get("ROUSE_CONFIG")
	config, err := configWith(layers...)
	if err == nil {
		err = os.WriteFile(path, config, home.FileMode)
	}
	if err != nil {
		return err
	}
	status, err := api.Status.Call(ctx, s.worker, api.None{})
	for _, problem := range status.Problems {
		if strings.Contains(problem, path) {
			return task.Refuse(errors.New(strings.ReplaceAll(problem, path, origin)))
		}
	}
	return err
}

func (s *scratch) play(ctx context.Context, name, fileDir string, scenario Scenario, timeout time.Duration) (_ []Result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took over %s: raise --timeout, or look for a line that waits", task.Duration(timeout)))
	defer cancel()
	w := &workerWorld{worker: s.worker, name: name, dir: filepath.Join(s.root, name), jobs: map[string]*job{}}
	w.worker.Env = w.worker.Env.With("ROUSE_EVAL_DIR", fileDir)
	if err := os.MkdirAll(w.workDir(), home.DirMode); err != nil {
		return nil, err
	}
	if w.leash, err = newLatch(filepath.Join(w.dir, "leash")); err != nil {
		return nil, err
	}
	defer w.close()
	return scenario.PlayIn(ctx, w), nil
}

func (s *scratch) close() error {
	_, err := s.worker.StopWorker(context.Background())
	return errors.Join(err, removeAll(s.root))
}

// removeAll also removes what a scenario has made read-only.
func removeAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, home.DirMode)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
