package workspace

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Tests do not read prose and housekeeping files, unless the repository's code
// or configuration mentions them. This file says which files those are.

var (
	proseExtensions = []string{".md", ".markdown", ".rst", ".adoc"}
	imageExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}
	yamlExtensions  = []string{".yml", ".yaml"}

	// proseNames start the names of prose at the root that has no extension, or .txt.
	proseNames = []string{"README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "CONTRIBUTORS", "CONTRIBUTING", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "TODO"}
	// housekeepingNames are the settings, at the root, of services, editors, packagers and linters.
	housekeepingNames = []string{
		".gitlab-ci.yml", ".travis.yml", "appveyor.yml", ".appveyor.yml", "azure-pipelines.yml", ".readthedocs.yml", ".readthedocs.yaml",
		"codecov.yml", ".codecov.yml", ".pre-commit-config.yaml", "renovate.json", "renovate.json5", ".renovaterc", ".renovaterc.json",
		".editorconfig", ".mailmap", "CODEOWNERS", "CITATION.cff", "mkdocs.yml", ".goreleaser.yml", ".goreleaser.yaml",
		"cliff.toml", ".gitchangelog.rc", ".releaserc", ".releaserc.json", "release-please-config.json", ".release-please-manifest.json",
		// What a new ignore rule brings to light counts by itself.
		".gitignore", ".gitattributes", ".npmignore", ".dockerignore", "MANIFEST.in",
		".clang-format", ".clang-tidy", ".golangci.yml", ".golangci.yaml", "rustfmt.toml", ".rustfmt.toml", "clippy.toml",
	}
	// toolOf gives, for a file at the root that a tool finds by itself, that tool's name. A test may run it.
	toolOf = map[string]string{
		".eslintrc": "eslint", ".eslintrc.json": "eslint", ".eslintrc.yml": "eslint", ".eslintrc.js": "eslint", ".eslintrc.cjs": "eslint",
		"eslint.config.js": "eslint", "eslint.config.mjs": "eslint", ".prettierrc": "prettier", ".prettierrc.json": "prettier", ".flake8": "flake8",
	}
	docsDirs    = []string{"docs", "doc", "documentation"}
	serviceDirs = []string{".github", ".gitlab", ".circleci", ".changeset", ".claude", ".cursor", ".vscode", ".devcontainer"}
	// docsTooling is what Sphinx puts beside the prose.
	docsTooling = []string{"Makefile", "make.bat"}
	fixtureDirs = []string{"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "__snapshots__"}
)

func hasExtension(name string, lists ...[]string) bool {
	extension := strings.ToLower(path.Ext(name))
	return slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, extension) })
}

func hasProseName(name string) bool {
	return slices.ContainsFunc(proseNames, func(start string) bool { return strings.HasPrefix(name, start) })
}

func isHousekeeping(name string) bool {
	return slices.Contains(housekeepingNames, name) || toolOf[name] != ""
}

func isEditorSettings(name string) bool {
	return slices.Contains([]string{"settings.json", "settings.local.json", "launch.json", "tasks.json", "extensions.json", "devcontainer.json"}, name)
}

// isProse reports whether a path from the repository's root is prose or housekeeping.
func isProse(file string) bool {
	dir, name := split(file)
	dirs := strings.Split(dir, "/")
	switch {
	case dir == "":
		plain := path.Ext(name) == "" || path.Ext(name) == ".txt"
		return hasExtension(name, proseExtensions) || plain && hasProseName(name) || isHousekeeping(name)
	case slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(fixtureDirs, dir) }):
		return false
	case slices.Contains(docsDirs, dirs[0]):
		return hasExtension(name, proseExtensions, imageExtensions) || slices.Contains(docsTooling, name)
	default:
		return slices.Contains(serviceDirs, dirs[0]) && (hasExtension(name, proseExtensions, yamlExtensions) || isHousekeeping(name) || isEditorSettings(name))
	}
}

// isUnreadProse reports whether a file is prose or housekeeping that neither
// the repository nor the job's command mentions.
func (t *tree) isUnreadProse(ctx context.Context, file string, deleted bool, inCommand []mention) (bool, error) {
	if kind := t.files.get(file).kind; !isProse(file) || kind == executable || kind == symlink {
		return false, nil
	}
	if err := t.mentions.refresh(ctx, t); err != nil || t.mentions.incomplete {
		return false, err
	}
	if dir, _ := split(file); dir != "" && t.mentions.codeDirs[dir] {
		return false, nil
	}
	// A package cannot be built without the README that its manifest names.
	names := func(m mention) bool { return (deleted || !m.Packaging) && m.names(file) }
	return !slices.ContainsFunc(inCommand, names) && !slices.ContainsFunc(t.mentions.all, names), nil
}

// mention is a word of code or configuration that could lead a program to prose.
type mention struct {
	Word string
	// Packaging is set for a word that only says what a package ships.
	Packaging bool `json:",omitempty"`
}

// everything is the word of a program that takes in all files.
const everything = "**"

// wildcards stand for a part of a name in a glob or a template.
const wildcards = "*?%{}$"

// names reports whether the word is the file's name, its directory, or its extension.
func (m mention) names(file string) bool {
	dir, name := split(file)
	_, last := split(m.Word)
	stem := strings.TrimSuffix(name, path.Ext(name))
	if tool := toolOf[name]; tool != "" && strings.Contains(strings.ToLower(m.Word), tool) {
		return true
	}
	// docs/*.py takes in no prose.
	extension := path.Ext(last)
	otherType := strings.Contains(last, "*") && extension != "" && !strings.ContainsAny(extension, wildcards) && !strings.EqualFold(extension, path.Ext(name))
	return m.Word == everything || endsName(last, name) || last == stem && hasProseName(stem) ||
		globNames(last, name) || dir != "" && !otherType && leadsInto(m.Word, dir)
}

// endsName reports whether a word is a name, or the last word of one such as "system prompt.md".
func endsName(word, name string) bool {
	start, ends := strings.CutSuffix(strings.ToLower(name), strings.ToLower(word))
	return ends && (start == "" || word != "" && !isWordByte(start[len(start)-1]))
}

// globNames reports whether a word such as ".md", "%s.md", "*.{md,txt}" or "README*" fits a name.
func globNames(word, name string) bool {
	word, name = strings.ToLower(word), strings.ToLower(name)
	extension := path.Ext(name)
	if extension == name {
		extension = ""
	}
	if start, _, isGlob := strings.Cut(word, "*"); isGlob && len(start) > 1 && strings.HasPrefix(name, start) {
		return true
	}
	if extension == "" {
		return false
	}
	if word == extension || word == extension[1:] {
		return true
	}
	// The extension must follow a wildcard, or Go's metadata.MD{} would be a glob.
	wildcard := strings.IndexAny(word, wildcards)
	return wildcard >= 0 && slices.Contains(strings.FieldsFunc(word[wildcard:], separatesExtensions), extension[1:])
}

func separatesExtensions(r rune) bool { return strings.ContainsRune(".,"+wildcards, r) }

// leadsInto reports whether a path or a glob is dir, or a directory above it, or goes on from there with a wildcard.
func leadsInto(word, dir string) bool {
	steps, dirs := strings.Split(strings.TrimSuffix(word, "/"), "/"), strings.Split(dir, "/")
	start := slices.Index(steps, dirs[0])
	if start < 0 {
		return false
	}
	for i, step := range steps[start:] {
		if strings.ContainsAny(step, wildcards) || step == "..." {
			return true
		}
		if i == len(dirs) || step != dirs[i] {
			return false
		}
	}
	return true
}

var toolName = regexp.MustCompile(strings.Join(slices.Compact(slices.Sorted(maps.Values(toolOf))), "|"))

// couldName reports whether a word could name any prose. alone says that it is
// a whole string or argument, and not a name in a program.
func couldName(word string, alone bool) bool {
	isPath := alone || strings.Contains(word, "/")
	if !isPath && !strings.Contains(word, ".") {
		return false
	}
	for step := range strings.SplitSeq(word, "/") {
		if isPath && (slices.Contains(docsDirs, step) || slices.Contains(serviceDirs, step)) {
			return true
		}
	}
	_, last := split(word)
	if alone && toolName.MatchString(word) {
		return true
	}
	if isPath && hasProseName(last) || isHousekeeping(last) || isEditorSettings(last) || alone && hasExtension("."+last, proseExtensions) {
		return true
	}
	_, extensions, _ := strings.Cut(last, ".")
	isGlob := strings.ContainsAny(last, wildcards)
	for part := range strings.FieldsFuncSeq(extensions, separatesExtensions) {
		if hasExtension("."+part, proseExtensions, imageExtensions, yamlExtensions) || isGlob && (part == "txt" || part == "json") {
			return true
		}
	}
	return false
}
