package cause

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/sample"
)

var linesByRole = map[role][]string{
	title: {
		"--- FAIL: TestAuth (0.00s)", "FAIL\texample.com/a\t0.1s", "FAILED tests/test_a.py::test_b - assert 1 == 2", "tests/test_a.py::test_b FAILED   [ 50%]",
		"● sum › adds", "✕ adds (3 ms)", "test a::b ... FAILED", "not ok 3 - adds", "____ test_a ____", "lint......Failed", "thread 'a' panicked at a.rs:1:2:",
	},
	diagnostic: {
		"panic: boom", "ValueError: bad", "java.io.IOException: closed", "error[E0308]: mismatched types", "a.c:1:2: error: expected ';'",
		"a.ts(1,2): error TS2322: no", "fatal: not a repository", "WARNING: DATA RACE", "Segmentation fault", "npm ERR! missing script", "E   assert 1 == 2",
	},
	totals:  {"Tests: 1 failed, 9 passed", "Tests run: 3, Failures: 0, Errors: 1", "2 failing", "FAILED (failures=2)", "Found 3 errors in 2 files", "1 of 10 tests failed"},
	finding: {"a.go:3:2: x declared and unused", "cp: cannot stat 'a': No such file or directory"},
	passing: {
		"not ok 4 - later # TODO", "test result: ok. 3 passed; 0 failed", "3 PASSED, 0 FAILED", "--- PASS: TestFAILED (0.00s)", "✓ throws TypeError: bad",
		"=== RUN   TestError", "test_error ... ok",
	},
	ordinary: {"compiling src/error.rs", "gcc -Werror a.c", "continue-on-error: true", "step 3 error_rate 0.2", "exit code 0", "listening on example.com:80"},
	exit:     {"make: *** [all] Error 2", "exit status 1", "ERROR: script returned exit code 1", "##[error]Process completed with exit code 1."},
	frame:    {"at Object.fail (a.js:1:2)", `File "errors.py", line 3, in fail`, "/a/panic.go:12 +0x1d", "--> src/a.rs:1:2"},
	source:   {"12 | throw new Error('x')", "except ValueError:"},
	warning:  {"a.c:1:2: warning: cannot inline"},
}

func TestRoles(t *testing.T) {
	for want, lines := range linesByRole {
		for _, text := range lines {
			require.Equal(t, want, roleOf(text), text)
		}
	}
}

func TestTheSieveNoticesEachKindOfFailure(t *testing.T) {
	for _, r := range []role{title, diagnostic, totals, finding} {
		for _, text := range linesByRole[r] {
			require.Contains(t, find(t, sample.Numbered(passes, 1000)+text+"\n"+sample.Numbered(passes, 1000)).Tail, text)
		}
	}
}

func TestStampsAreDropped(t *testing.T) {
	for _, stamp := range []string{"2025-03-04T10:00:00.1234567Z ", "[2025-03-04T10:00:00Z] ", "10:00:00 ", "2025/03/04 10:00:00 ", "test (linux)\tRun make\t2025-03-04T10:00:00.1Z "} {
		require.Equal(t, "  text", withoutStamp(stamp+"  text"))
	}
	require.Equal(t, "12:3  error", withoutStamp("12:3  error"))
}

func FuzzLine(f *testing.F) {
	for _, lines := range linesByRole {
		for _, text := range lines {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, raw string) {
		log := strings.NewReader(raw + "\n")
		require.NoError(t, new(Sieve).sift(log, log.Size(), log.Size(), lastEffort))
		find(t, raw)
	})
}
