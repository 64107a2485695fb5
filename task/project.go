package task

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"
)

// maxProjectShown is how many characters of a project's name are shown.
const maxProjectShown = 60

// ProjectName tells a person where the job runs, in one short line. It is empty for a job with no directory.
func (t Task) ProjectName() string {
	if t.Dir == "" {
		return ""
	}
	name := []rune(printable(cmp.Or(t.Project, filepath.Base(t.Dir))))
	if len(name) > maxProjectShown {
		return string(name[:maxProjectShown/2]) + "…" + string(name[len(name)-maxProjectShown/2:])
	}
	return string(name)
}

// printable keeps a path to one line, with no escape codes.
func printable(path string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, path)
}

func (t Task) projectLines() []string {
	if t.Origin != FromStarter || t.Dir == "" {
		// Another host's users do not know its directories.
		return nil
	}
	return []string{"Project: " + t.ProjectName()}
}
