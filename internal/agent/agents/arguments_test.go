package agents

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

// Any local user can list a program's arguments, and a brief holds the job's output.
func TestNoReporterGetsOutputInItsArguments(t *testing.T) {
	const output = "the loss was 0.25"
	const recorder = `#!/bin/sh
echo "$@" >> "$HOME/arguments"
cat >> "$HOME/input"
case $1 in debug) echo '{}' ;; mcp) echo '[]' ;; esac
`
	for _, name := range Names() {
		t.Run(string(name), func(t *testing.T) {
			home := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(home, string(name)), []byte(recorder), 0o700))
			env := program.Env{"HOME=" + home, "PATH=" + home + ":/usr/bin:/bin"}
			_, err := CLIReporter{Agent: name, Env: env}.Report(t.Context(), output)
			require.Error(t, err, "the recorder writes no report")

			arguments, err := os.ReadFile(filepath.Join(home, "arguments"))
			require.NoError(t, err)
			require.NotContains(t, string(arguments), output)
			input, err := os.ReadFile(filepath.Join(home, "input"))
			require.NoError(t, err)
			require.Contains(t, string(input), output)
		})
	}
}
