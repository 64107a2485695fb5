package install

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/mod/semver"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// versionFile is written last, so that a copy that was cut short is made again.
const versionFile = "version"

// Copy is where the programs of a package are kept for agents. It does not follow
// XDG_DATA_HOME, since agents hand their hooks and servers only some variables.
func Copy(env program.Env) Install {
	return Install(filepath.Join(env.Get("HOME"), ".local", "share", "rouse"))
}

// Lasting is the install whose paths may be written into an agent's settings. That of a package
// is its Copy, since a package's own directory changes with its version, with Node's, or with a cache.
func (i Install) Lasting(env program.Env) Install {
	if packaged == "" {
		return i
	}
	return Copy(env)
}

// NeedsCopy reports whether Lasting has yet to hold this version.
func (i Install) NeedsCopy(env program.Env) bool {
	lasting := i.Lasting(env)
	return lasting != i && (lasting.Build() == "" || lasting.copiedVersion() != packaged)
}

func (i Install) copiedVersion() string {
	version, _ := os.ReadFile(filepath.Join(string(i), versionFile))
	return string(version)
}

// MakeCopy fills the Copy. Each program appears whole, so a hook never meets half of one.
func (i Install) MakeCopy(env program.Env) error {
	to := Copy(env)
	if err := os.MkdirAll(string(to), 0o700); err != nil {
		return err
	}
	if err := errors.Join(copyProgram(i.Worker(), to.Worker()), copyProgram(i.Starter(), to.Starter())); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(string(to), versionFile), []byte(packaged), 0o600)
}

// ForJobs returns the install from which a worker starts the supervisors of its jobs. That is
// the Copy, if there is one and it is not newer, since the package may be gone before the worker is.
// It first brings an older Copy up to this version.
func (i Install) ForJobs(env program.Env) (Install, error) {
	copied := Copy(env).copiedVersion()
	if packaged == "" || copied == "" || semver.Compare(packaged, copied) < 0 {
		return i, nil
	}
	if i.NeedsCopy(env) {
		if err := i.MakeCopy(env); err != nil {
			return i, err
		}
	}
	return Copy(env), nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = target.Cleanup() }()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	return target.CloseAtomicallyReplace()
}
