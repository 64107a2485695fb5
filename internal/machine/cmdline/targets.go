package cmdline

import (
	"slices"
	"strconv"
	"strings"
)

// runner is a program that runs scripts, recipes or tasks by their names.
type runner struct {
	// valued are its options that take the next word. An option that is missing
	// here makes its value pass for a target, which then matches no kind.
	valued []string
	// targets picks the names out of the words that are no options.
	targets func(operands []string) []string
}

var (
	maven  = runner{[]string{"-pl", "--projects", "-f", "--file", "-P", "-T", "-s"}, withoutClean}
	gradle = runner{[]string{"--tests", "-x", "-p", "--project-dir"}, func(paths []string) []string { return withoutClean(afterLast(paths, ":")) }}

	runners = map[string]runner{
		"npm":   {[]string{"-w", "--workspace", "--prefix"}, npmScript},
		"bun":   {[]string{"--filter", "-F", "--cwd"}, npmScript},
		"pnpm":  {[]string{"--filter", "-F", "-C", "--dir"}, func(operands []string) []string { return first(withoutRun(operands)) }},
		"yarn":  {[]string{"--cwd", "--from", "--include", "--exclude"}, yarnScript},
		"turbo": {[]string{"--filter", "-F", "--concurrency"}, func(operands []string) []string { return afterLast(withoutRun(operands), "#") }},
		"make":  {[]string{"-C", "--directory", "-f", "--file"}, makeGoals},
		"just":  {[]string{"-f", "--justfile"}, withoutClean},
		"mvn":   maven, "mvnw": maven, "gradle": gradle, "gradlew": gradle,
	}
)

// Targets returns the names of what a task runner is asked to run, as test:unit
// is in `npm run test:unit -w api`. It reads no file, so it says nothing of what they do.
func (c Command) Targets() []string {
	words := c.Words()
	if at := slices.Index(words, "--"); at >= 0 {
		words = words[:at]
	}
	if len(words) == 0 {
		return nil
	}
	if words[0] == "nx" {
		return nxTargets(words[1:])
	}
	r, known := runners[words[0]]
	if !known {
		return nil
	}
	var operands []string
	for i := 1; i < len(words); i++ {
		if slices.Contains(r.valued, words[i]) {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			operands = append(operands, words[i])
		}
	}
	return r.targets(operands)
}

func npmScript(operands []string) []string {
	if len(operands) > 0 && (operands[0] == "test" || operands[0] == "t") {
		return []string{"test"}
	}
	if scripts := withoutRun(operands); len(scripts) < len(operands) {
		return first(scripts)
	}
	return nil
}

func yarnScript(operands []string) []string {
	if len(operands) > 2 && (operands[0] == "workspace" || operands[0] == "workspaces") {
		operands = operands[2:]
	}
	return first(withoutRun(operands))
}

// makeGoals leaves out variables and the number after -j. With no goal, make runs its first, which by custom is all.
func makeGoals(operands []string) []string {
	operands = slices.DeleteFunc(operands, func(word string) bool {
		_, err := strconv.Atoi(word)
		return err == nil || strings.Contains(word, "=")
	})
	if len(operands) == 0 {
		return []string{"all"}
	}
	return withoutClean(operands)
}

// nxTargets reads `nx TARGET PROJECT`, `nx run PROJECT:TARGET`, and the -t of run-many and affected.
func nxTargets(args []string) []string {
	switch {
	case len(args) > 1 && args[0] == "run":
		_, target, _ := strings.Cut(args[1], ":")
		return []string{target}
	case len(args) == 0 || args[0] != "run-many" && args[0] != "affected":
		return first(args)
	}
	var targets []string
	listing := false
	for _, word := range args[1:] {
		if strings.HasPrefix(word, "-") {
			var option string
			option, word, _ = strings.Cut(word, "=")
			listing = option == "-t" || option == "--target" || option == "--targets"
		}
		if listing && word != "" {
			targets = append(targets, strings.Split(word, ",")...)
		}
	}
	return targets
}

func first(words []string) []string { return words[:min(1, len(words))] }

func withoutRun(words []string) []string {
	if len(words) > 0 && (words[0] == "run" || words[0] == "run-script") {
		return words[1:]
	}
	return words
}

// withoutClean leaves out a target that only prepares for the others.
func withoutClean(targets []string) []string {
	if len(targets) > 1 && targets[0] == "clean" {
		return targets[1:]
	}
	return targets
}

// afterLast drops the project from each name, as in :app:test and web#build.
func afterLast(names []string, separator string) []string {
	for i, name := range names {
		names[i] = name[strings.LastIndex(name, separator)+1:]
	}
	return names
}
