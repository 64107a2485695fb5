package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Root returns the root of the git work tree that holds dir.
func Root(dir string) (root string, found bool) {
	root, err := findRoot(dir)
	return root, err == nil
}

// Project names dir by its repository and its path in there, as in shop/api. A linked
// work tree often has a name that a tool made up, so it goes by its repository's, with
// its branch. Outside a repository, the name is dir's own. No git command is run.
func Project(dir string) string {
	root, found := Root(dir)
	if !found {
		return filepath.Base(dir)
	}
	inside, _ := under(root, dir)
	private := filepath.Clean(gitDir(root))
	common := filepath.Clean(commonDir(private))
	if common == private {
		return join(filepath.Base(root), inside)
	}
	// The shared directory is shop/.git, shop/.bare or shop.git.
	repository := filepath.Base(common)
	if strings.HasPrefix(repository, ".") {
		repository = filepath.Base(filepath.Dir(common))
	}
	branch := headOf(root)
	if branch == "" || branch == inReftable {
		branch = filepath.Base(root)
	}
	return join(strings.TrimSuffix(repository, ".git"), inside) + " (" + branch + ")"
}

// TreeOf returns the root of the git work tree that holds dir, or dir itself outside one. Its links are resolved.
func TreeOf(dir string) string {
	if resolved, err := realPath(dir); err == nil {
		dir = resolved
	}
	root, _ := Root(dir)
	return cmp.Or(root, dir)
}

// BranchOf returns the branch that is checked out in the work tree with this root, or "" if none is.
func BranchOf(ctx context.Context, root string, env program.Env) string {
	branch := headOf(root)
	if branch == inReftable {
		branch, _ = git{root, gitEnv(env)}.run(ctx, nil, "branch", "--show-current")
	}
	return strings.TrimSpace(branch)
}

// inReftable is the placeholder in HEAD of a repository that keeps its refs in reftables.
const inReftable = ".invalid"

// headOf returns the branch that the file HEAD names, or "".
func headOf(root string) string {
	head, _ := os.ReadFile(join(gitDir(root), "HEAD"))
	_, branch, _ := strings.Cut(strings.TrimSpace(string(head)), "ref: refs/heads/")
	return branch
}
