package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/cli"
)

const shellWord = `(?:'[^']*'|"[^"]*"|[^\s'"|&;<>#()])+`

// calls returns the arguments of each call of starter in some shell lines.
func calls(lines string) [][]string {
	var found [][]string
	call := regexp.MustCompile(`(?m)(?:^ *|[|&] +|\$\(|bin/)starter((?: +` + shellWord + `)+)`)
	for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(lines, "\\\n", ""), -1) {
		args := regexp.MustCompile(shellWord).FindAllString(match[1], -1)
		for i, arg := range args {
			args[i] = strings.Trim(arg, `'"`)
		}
		found = append(found, args)
	}
	return found
}

// parse reads the command and its flags as starter does, and runs nothing.
func parse(args []string) (*cobra.Command, error) {
	command, rest, err := cli.Commands().Find(args)
	if err != nil {
		return nil, err
	}
	if err := command.ParseFlags(rest); err != nil {
		return nil, err
	}
	if left := command.Flags().Args(); command.HasSubCommands() && len(left) > 0 {
		return nil, fmt.Errorf("%s has no command %q", command.CommandPath(), left[0])
	}
	return command, command.ValidateFlagGroups()
}

func allCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, child := range root.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

func TestCommandLinesParse(t *testing.T) {
	examples := map[string]string{}
	for _, page := range pages(t) {
		examples[page] = strings.Join(blocks(read(t, page), "sh"), "")
	}
	for _, command := range allCommands(cli.Commands()) {
		examples["the help of "+command.CommandPath()] = command.Example
	}
	parsed := 0
	for place, lines := range examples {
		for _, args := range calls(lines) {
			command, err := parse(args)
			if err == nil {
				err = command.ValidateArgs(command.Flags().Args())
			}
			assert.NoError(t, err, "%s: starter %q", place, args)
			parsed++
		}
	}
	require.Greater(t, parsed, 50)
}

// Prose may leave a command's arguments out, so only its name and flags are checked.
func TestCommandsAndFlagsInProseExist(t *testing.T) {
	notInTheTree := []string{"supervise", "guard", "completion"}
	otherProgramsFlags := []string{"bare", "pure", "token", "junitxml", "experimental"}
	commands := allCommands(cli.Commands())
	span, bareFlag := regexp.MustCompile("`([^`\n]+)`"), regexp.MustCompile(`^--([a-z][a-z-]*)`)
	for _, page := range pages(t) {
		for _, match := range span.FindAllStringSubmatch(read(t, page), -1) {
			text := strings.TrimSuffix(match[1], " …")
			for _, args := range calls(text) {
				if !slices.Contains(notInTheTree, args[0]) {
					_, err := parse(args)
					assert.NoError(t, err, "%s: %s", page, text)
				}
			}
			// What starts with --rouse- is a variable of CSS.
			if name := bareFlag.FindStringSubmatch(text); name != nil && !slices.Contains(otherProgramsFlags, name[1]) && !strings.HasPrefix(name[1], "rouse-") {
				has := func(command *cobra.Command) bool { return command.Flag(name[1]) != nil }
				assert.True(t, slices.ContainsFunc(commands, has), "%s: no command has %s", page, name[0])
			}
		}
	}
}
