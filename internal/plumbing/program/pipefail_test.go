package program

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
)

func runLine(t *testing.T, argv []string) (output string, code int) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = t.TempDir()
	out, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

func TestAStageThatIsCutShortHasNotFailed(t *testing.T) {
	env := Env(os.Environ())
	for line, want := range map[string]string{
		"yes | head -1":                                   "y",
		"seq 200000 | sort -rn | cat | head -1":           "200000",
		"yes | head -1 && echo next":                      "y\nnext",
		"set -e; yes | head -1; echo next":                "y\nnext",
		"while :; do echo é; done | head -1":              "é",
		"if yes | grep -q y; then echo found; fi":         "found",
		"first=$(yes | head -1) && echo $first":           "y",
		"first=`yes | head -1` && echo $first":            "y",
		"f() { yes | head -1; }; f | cat":                 "y",
		"! yes | grep -q y || echo negated":               "negated",
		"(yes)|head -1":                                   "y",
		"2>/dev/null yes |\nhead -1":                      "y",
		"{ cat; yes; } <<END | head -2\nfirst | x\nEND\n": "first | x\ny",
	} {
		output, code := runLine(t, env.Pipefail(line))
		assert.Equal(t, want, output, line)
		assert.Zero(t, code, line)
	}
}

func TestEveryOtherLineRunsAsWithPlainPipefail(t *testing.T) {
	env := Env(os.Environ())
	for _, line := range []string{
		"false | cat", "(exit 3) | (exit 4) | cat", "echo a | (exit 141)", "exit 141", "yes | head -1 | false",
		"set -e; { false; echo reached; } | cat", "! false | cat", "false | cat; echo ${PIPESTATUS[@]}",
		"false; echo $? | cat", "(exit 7); { echo $?; } | cat", "set -x; : | { cat; } 2>/dev/null",
		`echo 'a | b' "c | d" e\|f # g | h`, "case a in a | b) echo one ;; esac", "false || echo or", "echo $((1 | 2))",
		"sleep 9 & jobs -p | wc -l; kill $!", "trap 'echo bye' EXIT; echo a | cat", "set -- a b; echo $2 $# | cat",
		"cat <<A | cat\n$(echo in | cat)\nA", "echo \"`echo \\`echo a | cat\\` | cat`\"", "echo a \\\n | cat", "echo a\r\necho b | cat",
		"x=1 | cat; echo $x", "echo a | | b", "echo \xff | od -An -tx1", "f() { return 3 | cat; }; f", "for i in 1 2; do echo $i | cat; done",
		"set -e; false | cat; echo after", "set -e; false | cat || echo or", "set -e; (exit 3) | cat", "set -e; if { false; echo on; } | cat; then :; fi",
		"cat <(echo a | cat)", "echo $(($(echo 1 | cat) + 1))", `echo "${x:-$(echo a | cat)}"`, "cat <<A\n$(echo in | cat)\nA", "((1)) | cat",
	} {
		wantOutput, wantCode := runLine(t, env.Shell(line, "-o", "pipefail"))
		output, code := runLine(t, env.Pipefail(line))
		assert.Equal(t, wantOutput, output, line)
		assert.Equal(t, wantCode, code, line)
	}
}

// Later versions of bash run the trap of a `{ … }` stage too, so only the form can be checked with them.
func TestTheTrapIsInASubshellAsBash3Needs(t *testing.T) {
	script, err := parseShell(forgiveSIGPIPE("yes | head -1"))
	require.NoError(t, err)
	assert.IsType(t, &syntax.Subshell{}, asPipe(script.Stmts[0].Cmd).X.Cmd)
}

func FuzzForgiveSIGPIPEOnlyAdds(f *testing.F) {
	f.Add("a | b |& c && ! <d e | `f | g`")
	f.Add("cat <<A | b\n$(c | d)\nA")
	bare := strings.NewReplacer(stageOpening, "", stageClosing, "")
	f.Fuzz(func(t *testing.T, line string) {
		if !strings.Contains(line, ");") {
			require.Equal(t, line, bare.Replace(forgiveSIGPIPE(line)))
		}
	})
}
