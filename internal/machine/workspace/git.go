package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// gitVariables find git and the user's own settings. All others are dropped:
// GIT_DIR and its like would point git at another repository.
var gitVariables = []string{
	"PATH", "HOME", "XDG_CONFIG_HOME", "DEVELOPER_DIR", "SUDO_UID",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
}

func gitEnv(env program.Env) program.Env {
	if len(env) == 0 {
		env = os.Environ()
	}
	kept := program.Env{}
	for _, name := range gitVariables {
		if value := env.Get(name); value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return append(kept, configFrom(env)...)
}

// settingsUsed are the settings that bear on which files git lists. Others may
// hold credentials, and the environment is stored with a baseline.
var settingsUsed = regexp.MustCompile(`(?i)^(safe\.|include\.|includeif\.|core\.(excludesfile|attributesfile|ignorecase|precomposeunicode)$)`)

// configFrom keeps the settings that GIT_CONFIG_COUNT gives, and numbers them anew.
func configFrom(env program.Env) program.Env {
	count, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT"))
	var kept program.Env
	for i := range min(count, len(env)) {
		if key := env.Get(fmt.Sprint("GIT_CONFIG_KEY_", i)); settingsUsed.MatchString(key) {
			n, value := len(kept)/2, env.Get(fmt.Sprint("GIT_CONFIG_VALUE_", i))
			kept = append(kept, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
		}
	}
	if kept == nil {
		return nil
	}
	return append(kept, fmt.Sprint("GIT_CONFIG_COUNT=", len(kept)/2))
}

// git runs commands that read no file's content, so that no filter can run.
type git struct {
	dir string
	env program.Env
}

// errNo is exit status 1, by which git answers "no" or "none".
var errNo = errors.New("git found nothing")

// run does not use program.Command, whose output cap a long list of files would pass.
func (g git) run(ctx context.Context, stdin []byte, args ...string) (string, error) {
	path, err := g.env.LookPath("git", "/")
	if err != nil {
		return "", fmt.Errorf("install git, or put it on PATH: %w", err)
	}
	cmd := exec.CommandContext(ctx, path, append([]string{"--no-pager", "--work-tree=.", "-c", "core.fsmonitor="}, args...)...)
	// A partial clone fetches what it lacks, by a program that its config names.
	cmd.Env = slices.Concat(g.env, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_FLUSH=0", "LC_ALL=C"})
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, bytes.NewReader(stdin), &stdout, &stderr
	// A wrapper's children may hold the pipes open. WaitDelay would also cut off
	// a slow reader of good output, so they are killed instead.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s did not finish: %w", args[0], ctx.Err())
	case cmd.ProcessState.ExitCode() == 1 && stderr.Len() == 0:
		return "", errNo
	default:
		return "", fmt.Errorf("git %s failed in %s (%w): %s", args[0], quote(g.dir), err, strings.Join(strings.Fields(stderr.String()), " "))
	}
}

// fields splits the output of a command run with -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// findRoot takes a .git that it cannot read for a repository, so that git says
// what is wrong with it.
func findRoot(dir string) (string, error) {
	for ; filepath.Base(dir) != ".git"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(join(dir, ".git")); err == nil {
			if !info.IsDir() || !missing(join(dir, ".git/HEAD")) || !missing(join(dir, ".git/objects")) {
				return dir, nil
			}
		} else if unlessGone(err) != nil {
			return "", err
		}
		if dir == "/" {
			break
		}
	}
	return "", task.ErrAbsent
}

// Branch reads the checked-out branch. A new commit on it is no change.
func Branch(ctx context.Context, dir string, env program.Env) (envelope.Reading, error) {
	dir, err := realPath(dir)
	if err != nil {
		return envelope.Reading{}, err
	}
	root, err := findRoot(dir)
	if err != nil {
		return envelope.Reading{}, err
	}
	g := git{root, gitEnv(env)}
	head, err := g.run(ctx, nil, "symbolic-ref", "--quiet", "HEAD")
	label := quote(strings.TrimPrefix(strings.TrimSuffix(head, "\n"), "refs/heads/"))
	if errors.Is(err, errNo) {
		head, err = g.run(ctx, nil, "rev-parse", "--verify", "HEAD")
		label = fmt.Sprintf("detached at %.7s", head)
	}
	if err != nil {
		return envelope.Reading{}, err
	}
	return envelope.Reading{Digest: envelope.Sum([]byte(head)), Label: label, Value: label}, nil
}

func missing(path string) bool {
	e, err := lstat(path)
	return err == nil && e.kind == absent
}
