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
	"coverage.txt", "coverage.html", "cover.html", "c.out", "junit.xml", "npm-debug.log",
	"*.gcda", "*.profraw", ".nyc_output", ".eslintcache", "*.tsbuildinfo", ".phpunit.result.cache",
	"__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".ipynb_checkpoints",
	".*.sw[a-px]", "*.swp", "*~", ".#*", "#*#", "*___jb_tmp___", "*___jb_old___", ".*.kate-swp",
	".DS_Store", "Thumbs.db", ".nfs[0-9a-f]*",
}

// droppingsIn lists droppings by their directory, whose other files may be source.
var droppingsIn = map[string][]string{
	"node_modules": {".cache", ".vite", ".vite-temp", ".vitest"},
	// The reports of Istanbul, which nyc, c8, Jest and Vitest use.
	"coverage": {
		"tmp", ".tmp", "lcov-report", "coverage-*.json", "clover.xml", "cobertura-coverage.xml",
		"base.css", "prettify.*", "block-navigation.js", "sorter.js", "sort-arrow-sprite.png", "favicon.png",
	},
}

// isDropping reports whether the path is a dropping or lies inside one.
func isDropping(rel string) bool {
	parent := ""
	for name := range strings.SplitSeq(rel, "/") {
		matches := func(glob string) bool { ok, _ := path.Match(glob, name); return ok }
		if slices.ContainsFunc(droppings, matches) || slices.ContainsFunc(droppingsIn[parent], matches) {
			return true
		}
		parent = name
	}
	// That HTML report mirrors the source tree.
	return strings.HasSuffix(rel, ".html") && strings.Contains("/"+rel, "/coverage/")
}
