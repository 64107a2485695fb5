// Package rig drives the built binaries as a user would, each test in a home of its own.
package rig

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/envelope"
)

// Bin is the directory that holds starter and worker. Main sets it.
var Bin string

// Root returns the root of the checkout. It asks go, since -trimpath takes the paths out of a binary.
var Root = sync.OnceValue(func() string {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic("ask go for the module's root: " + err.Error())
	}
	return filepath.Dir(string(goMod))
})

// Main is a package's TestMain. It builds the binaries first. If ROUSE_TEST_BIN names a
// directory, it tests the binaries in there, which shows whether a new test fails on a release.
func Main(m *testing.M) {
	ExitIfShort()
	code := 1
	dir, err := os.MkdirTemp("", "rouse-bin")
	if err == nil {
		if Bin, err = filepath.EvalSymlinks(dir); err == nil {
			err = buildInto(Bin)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build the binaries:", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// ExitIfShort leaves a whole package out of `go test -short`. Call it in TestMain.
func ExitIfShort() {
	if flag.Parse(); testing.Short() {
		fmt.Println("skipped: these tests start a Temporal server, and -short is set")
		os.Exit(0)
	}
}

// buildInto links once for all test packages, and gives each its own copy, since
// a binary that changes under a running test counts as an upgrade.
func buildInto(dir string) error {
	// Other users run the binaries in the tests of privacy.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if built := os.Getenv("ROUSE_TEST_BIN"); built != "" {
		return os.CopyFS(dir, os.DirFS(built))
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	shared := filepath.Join(cache, "rouse-tests", string(envelope.Sum(fmt.Append(nil, Root(), Portable))[:12]))
	if err := os.MkdirAll(shared, 0o700); err != nil {
		return err
	}
	lock := flock.New(shared + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", shared+"/", "./starter", "./worker")
	if Portable {
		// The tag must reach the binaries also when it was given to go test alone.
		build.Args = slices.Insert(build.Args, 2, "-tags=portable")
	}
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return os.CopyFS(dir, os.DirFS(shared))
}

// noteSources lists the source directories, so that go test's cache sees that
// the result depends on them.
func noteSources() {
	_ = filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && path != Root() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
}
