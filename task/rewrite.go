package task

import (
	"fmt"
	"regexp"
	"strings"
)

// Rewrite names files that people edit and that a job may lay out anew, as a
// formatter does. A change of layout alone is the job's output. Any other change counts.
type Rewrite struct {
	// Files is a glob, relative to the task's directory.
	Files string `json:"files"`
	// MayChange is a regular expression for text that the job may also add, change or remove.
	MayChange string `json:"may_change,omitempty"`
}

// packageMark stands in MayChange for any package that the job's command names.
const packageMark = "{package}"

// Expression returns MayChange for a command that names these packages. ^ and $ match at each line.
func (r Rewrite) Expression(packages []string) string {
	if r.MayChange == "" {
		return ""
	}
	// With no package, the mark must match nothing.
	names := []string{`[^\s\S]`}
	// Installers write a name in their own letter case, and with their own separator.
	anySeparator := strings.NewReplacer("-", "[-_.]", "_", "[-_.]", `\.`, "[-_.]")
	for _, name := range packages[:min(len(packages), MaxListItems)] {
		names = append(names, anySeparator.Replace(regexp.QuoteMeta(name)))
	}
	return "(?m)" + strings.ReplaceAll(r.MayChange, packageMark, "(?i:"+strings.Join(names, "|")+")")
}

func checkRewrite(what string, r Rewrite) error {
	if r.Files == "" {
		return fmt.Errorf("an entry of %s has no files: give it a glob, such as '**/*.go'", what)
	}
	if len(r.MayChange) > MaxPatternBytes {
		return fmt.Errorf("may_change in %s is %d bytes, over the limit of %d: shorten it", what, len(r.MayChange), MaxPatternBytes)
	}
	if _, err := regexp.Compile(r.Expression(nil)); err != nil {
		return fmt.Errorf("may_change in %s: %w. It takes RE2 syntax", what, err)
	}
	return checkText(what, r.Files)
}
