package page

import (
	"path/filepath"
	"strings"
)

// tellProjectsApart puts the directory above in front of each project's name that stands for two directories on one page.
func tellProjectsApart(sections ...[]card) {
	dirOf, shared := map[string]string{}, map[string]bool{}
	for _, cards := range sections {
		for _, c := range cards {
			name := c.ProjectName()
			if dir, seen := dirOf[name]; seen && dir != c.Dir {
				shared[name] = true
			}
			dirOf[name] = c.Dir
		}
	}
	for _, cards := range sections {
		for i, c := range cards {
			if name := c.ProjectName(); shared[name] {
				above, found := strings.CutSuffix(c.Dir, name)
				if !found {
					above = filepath.Dir(c.Dir) + "/"
				}
				cards[i].Above = shortPath(above)
			}
		}
	}
}
