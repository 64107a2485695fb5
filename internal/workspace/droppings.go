package workspace

import (
	"path"
	"slices"
	"strings"
)

// droppings are the names of what test runners, caches and editors leave
// behind. They are left out unless git tracks them.
var droppings = []string{
	".coverage", ".coverage.*", "coverage.out", "cover.out", "coverage.xml", "*.coverprofile", "lcov.info", "htmlcov",
	"*.gcda", "*.profraw", ".nyc_output", ".eslintcache", "*.tsbuildinfo", ".phpunit.result.cache",
	"__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".ipynb_checkpoints",
	".*.sw[a-px]", "*.swp", "*~", ".#*", "#*#", "*___jb_tmp___", "*___jb_old___", ".*.kate-swp",
	".DS_Store", "Thumbs.db", ".nfs[0-9a-f]*",
}

var nodeCaches = []string{".cache", ".vite", ".vite-temp", ".vitest"}

// isDropping reports whether the path is a dropping or lies inside one.
func isDropping(rel string) bool {
	parent := ""
	for name := range strings.SplitSeq(rel, "/") {
		if parent == "node_modules" && slices.Contains(nodeCaches, name) {
			return true
		}
		for _, glob := range droppings {
			if ok, _ := path.Match(glob, name); ok {
				return true
			}
		}
		parent = name
	}
	return false
}
