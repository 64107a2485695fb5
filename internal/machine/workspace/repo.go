package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	regularfile "github.com/rouse/rouse/internal/plumbing/regular"
)

// repo is what git knows about one repository in a tree: the top one, a
// submodule, or a nested clone.
type repo struct {
	git
	// prefix is the repository's directory in the tree.
	prefix string
	index  index
	sha256 bool
	// inputs are the files outside the work tree that git's answers rest on.
	inputs stamps
}

// stamps holds those that files had when they were relied on.
type stamps map[string]stamp

// add records a file that was read at or after since.
func (in stamps) add(path string, since time.Time) {
	s := stampAt(path)
	if since.Before(s.settles()) {
		s.size = -1 // Matches nothing, so the file is read again.
	}
	in[path] = s
}

func (in stamps) changed() bool {
	for path, was := range in {
		if stampAt(path) != was {
			return true
		}
	}
	return false
}

// gitDir follows the .git file of a submodule or linked work tree.
func gitDir(workTree string) string {
	return pointedTo(join(workTree, ".git"), "gitdir: ", join(workTree, ".git"))
}

// commonDir returns the directory that all work trees of a repository share.
func commonDir(gitDir string) string { return pointedTo(join(gitDir, "commondir"), "", gitDir) }

// hasWorkTreeAt reports whether dir is another work tree of this repository.
func (r *repo) hasWorkTreeAt(dir string) bool {
	private := gitDir(dir)
	if private == join(dir, ".git") {
		return false
	}
	theirs, err := realPath(commonDir(private))
	ours, _ := realPath(commonDir(gitDir(r.dir)))
	return err == nil && theirs == ours
}

func pointedTo(pointer, prefix, otherwise string) string {
	if info, err := os.Stat(pointer); err != nil || !info.Mode().IsRegular() {
		return otherwise
	}
	data, err := os.ReadFile(pointer)
	if err != nil {
		return otherwise
	}
	return from(filepath.Dir(pointer), strings.TrimRight(strings.TrimPrefix(string(data), prefix), "\r\n"))
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return join(dir, path)
}

func openRepo(ctx context.Context, g git, prefix string) (*repo, error) {
	r := &repo{git: g, prefix: prefix, inputs: stamps{}}
	started, private := time.Now(), gitDir(g.dir)
	common := commonDir(private)
	var attributes string
	var group errgroup.Group
	group.Go(func() error { return r.readIndex(ctx, join(private, "index")) })
	group.Go(func() (err error) { attributes, err = r.readConfig(ctx, started); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// HEAD is here because config can be included by branch.
	for _, path := range []string{join(private, "index"), join(private, "HEAD"), join(private, "config.worktree"), join(common, "info/exclude")} {
		r.inputs.add(path, started)
	}
	return r, r.distrustFiltered(ctx, attributes, join(common, "info/attributes"), "/etc/gitattributes")
}

// readConfig notes the files that git's settings come from, and returns the path of the user's attributes file.
func (r *repo) readConfig(ctx context.Context, started time.Time) (string, error) {
	out, err := r.run(ctx, nil, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return "", err
	}
	home := r.env.Get("HOME")
	expand := func(dir, path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return join(home, rest)
		}
		return from(dir, path)
	}
	xdg := join(cmp.Or(r.env.Get("XDG_CONFIG_HOME"), join(home, ".config")), "git")
	ignore, attributes := join(xdg, "ignore"), join(xdg, "attributes")
	files := []string{cmp.Or(r.env.Get("GIT_CONFIG_GLOBAL"), join(home, ".gitconfig")), join(xdg, "config"), cmp.Or(r.env.Get("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")}
	for pair := range slices.Chunk(fields(out), 2) {
		origin, inFile := strings.CutPrefix(pair[0], "file:")
		if origin = from(r.dir, origin); inFile {
			files = append(files, origin)
		}
		switch key, value, _ := strings.Cut(pair[len(pair)-1], "\n"); {
		case key == "extensions.objectformat":
			r.sha256 = value == "sha256"
		case key == "core.excludesfile":
			ignore = expand(r.dir, value)
		case key == "core.attributesfile":
			attributes = expand(r.dir, value)
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			files = append(files, expand(filepath.Dir(origin), value))
		}
	}
	for _, path := range slices.Compact(append(files, ignore)) {
		if path != os.DevNull {
			r.inputs.add(path, started)
		}
	}
	return attributes, nil
}

var converting = regexp.MustCompile(`filter|ident|working-tree-encoding`)

// distrustFiltered drops the index's IDs for files whose blob is not their content.
func (r *repo) distrustFiltered(ctx context.Context, attributeFiles ...string) error {
	for dir := range r.index.files {
		if _, ok := r.index.files.get(join(dir, ".gitattributes")); ok || dir == r.prefix {
			attributeFiles = append(attributeFiles, join(r.dir, join(r.inside(dir), ".gitattributes")))
		}
	}
	if !slices.ContainsFunc(attributeFiles, func(path string) bool {
		data, _ := regularfile.Read(path, maxHashedBytes)
		return converting.Match(data)
	}) {
		return nil
	}
	out, err := r.run(ctx, nil, "ls-files", "-z", "--", ":(exclude,attr:!filter !ident !working-tree-encoding)")
	for _, path := range fields(out) {
		r.index.distrust(join(r.prefix, path))
	}
	return err
}

// inside turns a path in the tree into a path in this repository.
func (r *repo) inside(path string) string {
	rel, _ := under(r.prefix, path)
	return rel
}

// ignored returns those of the paths that git's ignore rules match.
func (r *repo) ignored(ctx context.Context, paths []string) ([]string, error) {
	var stdin bytes.Buffer
	for _, path := range paths {
		// The "./" keeps a leading colon from being read as pathspec magic.
		stdin.WriteString("./" + r.inside(path) + "\x00")
	}
	out, err := r.run(ctx, stdin.Bytes(), "check-ignore", "--stdin", "-z", "--no-index")
	if errors.Is(err, errNo) {
		return nil, nil
	}
	matched := fields(out)
	for i, path := range matched {
		matched[i] = join(r.prefix, strings.TrimPrefix(path, "./"))
	}
	return matched, err
}
