package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/semver"
)

// packaged is the version of a package. `make dist` sets it, and a build from source leaves it empty.
var packaged string

// Version is the version that this binary was built from.
func Version() string {
	if packaged != "" {
		return packaged
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Build tells one worker binary from another, or is "" if there is none. It
// names the file as well as the version, since two builds from source may have the same version.
func (i Install) Build() string {
	info, err := os.Stat(i.Worker())
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x-%x %s", info.Size(), info.ModTime().UnixNano(), Version())
}

type build struct {
	file    struct{ size, builtAt int64 }
	version string
}

// parseBuild gives no version for the builds of release 0.2.0 and before, which then count as the oldest.
func parseBuild(text string) (b build) {
	_, _ = fmt.Sscanf(text, "%x-%x %s", &b.file.size, &b.file.builtAt, &b.version)
	return b
}

// Outdates reports whether a worker of this install, whose build is running,
// should give way to the build that a caller offers. An older one counts only if
// it has been put back in place. Otherwise a command that began before an
// upgrade, or a second install, would stop the newer worker again and again.
func (i Install) Outdates(offered, running string) bool {
	if offered == "" || offered == running {
		return false
	}
	theirs, ours, inPlace := parseBuild(offered), parseBuild(running), parseBuild(i.Build())
	order := semver.Compare(theirs.version, ours.version)
	switch {
	case theirs.file == inPlace.file && theirs.file != ours.file:
		return true
	case order != 0:
		return order > 0
	case inPlace == build{}:
		// Its own programs are gone, so this worker can start no more jobs.
		return true
	}
	// Only a version from a tree with uncommitted changes, or from outside git, stands for more than one program.
	ambiguous := !semver.IsValid(ours.version) || semver.Build(ours.version) != ""
	return ambiguous && theirs.version != "" && theirs.file.builtAt > ours.file.builtAt
}

// IsWhole reports whether this install's worker can take another's place. In the middle
// of an upgrade it is absent, half written, or still the one of the last package.
func (i Install) IsWhole(ctx context.Context) bool {
	said, err := exec.CommandContext(ctx, i.Worker(), "--version").Output()
	return err == nil && (packaged == "" || strings.HasSuffix(strings.TrimSpace(string(said)), " "+packaged))
}
