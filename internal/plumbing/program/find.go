package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Find is LookPath for a user's command: it also checks that the file can be run,
// and its error says what to do.
func (e Env) Find(name, dir string) (string, error) {
	path, err := e.LookPath(name, dir)
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err == nil {
		return path, nil
	}
	local, notLocal := os.Stat(filepath.Join(dir, name))
	missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && notLocal == nil && !local.IsDir():
		return "", fmt.Errorf("%s: command not found on the caller's PATH; for the file in its directory, give ./%[1]s", name)
	case missing && strings.ContainsAny(name, " |&;="):
		return "", fmt.Errorf("%.200s: command not found; to run a shell line, add --shell", name)
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%.200s: command not found on the caller's PATH", name)
	case missing:
		return "", fmt.Errorf("%s: there is no such file, as seen from %s", name, dir)
	case errors.Is(err, syscall.EISDIR):
		return "", fmt.Errorf("%s: it is a directory, not a program", name)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s: permission denied; make it executable with chmod +x", name)
	default:
		return "", err
	}
}
