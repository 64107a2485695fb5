package inputs

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// cargo asks cargo metadata.
type cargo struct{}

func (cargo) knows(words []string) bool {
	return words[0] == "cargo" && len(words) > 1 && oneOf(words[1], "build check clippy doc test nextest")
}

type crate struct {
	Name         string
	ManifestPath string `json:"manifest_path"`
	Dependencies []struct{ Kind, Path string }
	Targets      []struct {
		Kind    []string
		SrcPath string `json:"src_path"`
	}
}

func (c crate) dir() string { return resolved(filepath.Dir(c.ManifestPath)) }

var (
	rustCode = language{
		programs: strings.Fields("Command::new process::Command cargo_bin assert_cmd escargot trycmd trybuild xshell duct:: cc::Build cmake:: bindgen"),
		climbs:   strings.Fields("cargo_metadata project_root workspace_root"),
		here:     strings.Fields("CARGO_MANIFEST_ CARGO_TARGET_TMPDIR current_dir( current_exe( canonicalize( file!("),
		up:       strings.Fields(".parent() .ancestors() .pop()"),
		anchors:  []string{"include_str!", "include_bytes!", "include!", "#[path ="},
		quotes:   `"`,
	}
	cargoSettings = matcher(`^(Cargo\.lock|rust-toolchain.*|\.?clippy\.toml|\.cargo|\.config)$`)
	// redirects matches the settings that put other code in a dependency's place, or run a program. cargo metadata does not show them.
	redirects = matcher(`(?m)^\s*(\[(patch|replace|source|env)|patch\.|(paths|runner|linker|rustc[a-z-]*)\s*=)`)
)

func (c cargo) add(ctx context.Context, q *query, step Step) error {
	own := q.nearest(step.Dir, "Cargo.toml")
	// In the project, its toolchain file could make rustup download a toolchain, or run one of the project's own.
	out, err := q.run(ctx, "/", q.plan.Env.With("RUSTUP_AUTO_INSTALL", "0"),
		"cargo", "metadata", "--offline", "--no-deps", "--format-version=1", "--manifest-path", own+"/Cargo.toml")
	var metadata struct {
		Packages []crate
		Root     string `json:"workspace_root"`
	}
	if err != nil {
		return err
	} else if json.Unmarshal([]byte(out), &metadata) != nil {
		return errors.New("cargo did not list them")
	}
	starts, err := c.chosen(step.Words[2:], metadata.Packages, own, resolved(metadata.Root))
	if err != nil {
		return err
	}
	for _, dir := range q.above(step.Dir) {
		for _, name := range []string{"Cargo.toml", ".cargo/config.toml", ".cargo/config"} {
			if file := dir + "/" + name; redirects(string(content(file))) {
				q.reaches(q.shown(file) + " redirects dependencies or tools")
			}
		}
	}
	w := q.newMembers("cargo metadata", rustCode, starts, cargoSettings)
	q.countNames("Cargo.toml")
	needed, runs := slices.Clone(starts), oneOf(step.Words[1], "test nextest")
	for i := 0; i < len(needed); i++ {
		at := slices.IndexFunc(metadata.Packages, func(c crate) bool { return c.dir() == needed[i] })
		if at < 0 {
			q.reaches(q.shown(needed[i]) + " is no member of the workspace")
			continue
		}
		for _, dependency := range metadata.Packages[at].Dependencies {
			if dependency.Path != "" && (dependency.Kind != "dev" || i < len(starts)) {
				needed = appendNew(needed, resolved(dependency.Path))
			}
		}
		for _, target := range metadata.Packages[at].Targets {
			if source := resolved(target.SrcPath); !within(needed[i], source) {
				w.include(filepath.Dir(source))
			}
			// A build script or a macro runs the project's code in any build.
			runs = runs || slices.Contains(target.Kind, "custom-build") || slices.Contains(target.Kind, "proc-macro")
		}
	}
	w.includeDependencies(needed...)
	return w.searchAll(ctx, step, runs)
}

// chosen returns the directories of the crates that the arguments ask for.
func (cargo) chosen(args []string, crates []crate, own, workspace string) ([]string, error) {
	var dirs []string
	all := false
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		option, name, joined := strings.Cut(args[i], "=")
		switch {
		case oneOf(option, "-p --package"):
			if !joined && i+1 < len(args) {
				name = args[i+1]
			}
			at := slices.IndexFunc(crates, func(c crate) bool { return c.Name == name })
			if at < 0 {
				return nil, errors.New("cargo is asked for a package that is no member of the workspace")
			}
			dirs = appendNew(dirs, crates[at].dir())
		case oneOf(option, "--workspace --all"):
			all = true
		case oneOf(option, "--manifest-path --config --config-file") || strings.HasPrefix(option, "-p") || strings.HasPrefix(option, "-Z") || strings.Contains(args[i], ".."):
			return nil, errors.New("cargo has an option that Rouse does not know")
		}
	}
	if all || len(dirs) == 0 && own == workspace {
		for _, c := range crates {
			dirs = appendNew(dirs, c.dir())
		}
	} else if len(dirs) == 0 {
		dirs = []string{own}
	}
	return dirs, nil
}
