package cmdline

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// makeChecks are the names of linters, formatters and spell checkers, and of the targets that run them.
	makeChecks = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)lint|spell|typos|prettier|ruff|pre-commit|sphinx|mkdocs|\b(fmt|format|vale|reuse|tox|nox|npm|pnpm|yarn)\b`)
	})
	// buildChecks are the plugins of Maven and Gradle that read every file.
	buildChecks = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`spotless|apache-rat|license-maven|nohttp|editorconfig`)
	})
	makeRule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^\s:=#][^:=#]*)::?([^=].*)?$`) })
)

// MayCheckProse reports whether a build tool's recipe for the command may run a
// linter. Linters read prose that no code mentions.
func (c Command) MayCheckProse() bool {
	words := c.Words()
	if len(words) == 0 {
		return false
	}
	switch words[0] {
	case "make":
		makefile, in := readNearest(c.Dir, "GNUmakefile", "makefile", "Makefile")
		return in != c.Dir || makefile == nil || makeChecks().MatchString(recipeOf(string(makefile), words[1:]))
	case "mvn", "mvnw":
		pom, _ := readNearest(c.Dir, "pom.xml")
		return buildChecks().Match(pom)
	case "gradle", "gradlew":
		script, _ := readNearest(c.Dir, "build.gradle.kts", "build.gradle")
		return buildChecks().Match(script)
	}
	return false
}

// recipeOf returns the prerequisites and commands of the targets, and of the targets that those name.
func recipeOf(makefile string, targets []string) string {
	rules := map[string][]string{}
	var current []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(makefile)) {
		line = strings.TrimRight(line, "\r\n")
		if rule := makeRule().FindStringSubmatch(line); rule != nil {
			current, line = strings.Fields(rule[1]), rule[2]
		} else if !strings.HasPrefix(line, "\t") {
			continue
		}
		for _, target := range current {
			rules[target] = append(rules[target], strings.Fields(line)...)
		}
	}
	words := slices.Clone(targets)
	for i := 0; i < len(words); i++ {
		words = append(words, rules[words[i]]...)
		delete(rules, words[i])
	}
	return strings.Join(words, " ")
}
