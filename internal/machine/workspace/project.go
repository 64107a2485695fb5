package workspace

import (
	"os"
	"path/filepath"
	"strings"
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
	head, _ := os.ReadFile(join(private, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	// With reftables, HEAD holds only a placeholder.
	if !onBranch || branch == ".invalid" {
		branch = filepath.Base(root)
	}
	return join(strings.TrimSuffix(repository, ".git"), inside) + " (" + branch + ")"
}
