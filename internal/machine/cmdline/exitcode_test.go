package cmdline

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACommandThatHidesAnExitCodeIsFound(t *testing.T) {
	for line, want := range map[string]Cover{
		"go test ./x 2>&1 | tail -20":                {"tail", true},
		"cd x && make |& /usr/bin/tee log":           {"tee", true},
		"pytest | grep -v PASSED | head":             {"head", true},
		`npm test; echo "exit $?"`:                   {"echo", true},
		"make >log 2>&1\ntail log":                   {"tail", true},
		"(make | tail) && echo built":                {"tail", true},
		"make || true":                               {"true", false},
		"make && echo good || echo bad":              {"echo", false},
		"make; exit 0":                               {"exit", true},
		"set -o pipefail; make | tee log; echo done": {"echo", true},
		"set -e; make | tee log":                     {"tee", true},
		"set -e; set +e; make; echo done":            {"echo", true},
		"set -e; make & wait":                        {"wait", true},
		"bash -c 'make | tail'":                      {"tail", true},
		"go vet; go test":                            {"", true},
		"go test -json | ./any-words-at-all":         {"", true},
		"for p in a b; do make $p; done":             {"", true},
		"if make; then echo good; else echo bad; fi": {"", true},
	} {
		cover, found := CoverOf(line)
		assert.True(t, found, line)
		assert.Equal(t, want, cover, line)
	}
}

func TestALineThatKeepsItsExitCodeHasNoCover(t *testing.T) {
	for _, line := range []string{
		"", "(", "make | ( )", "make || { }", "make", "echo a; echo b | tail", "cd x; rm -rf out; export A=1; make && echo done", "cat in | ./import", "echo 'make | tail'",
		"set -euo pipefail; make | tail; echo done", "make || exit 1", "make || { echo broken; exit 1; }", "pkill server || true; make",
		"make; code=$?; rm tmp; exit $code", `make | tail; exit "${PIPESTATUS[0]}"`, "for p in a b; do make $p || exit; done",
		"until curl localhost; do sleep 1; done; make", "if [ -f x ]; then make; fi", "bash -ec 'make; echo done'",
	} {
		_, found := CoverOf(line)
		assert.False(t, found, line)
	}
}

func FuzzCoverOf(f *testing.F) {
	f.Add("set -e; for a in b; do (c | d) || { e; }; done; exit $f")
	f.Fuzz(func(t *testing.T, line string) {
		cover, _ := CoverOf(line)
		assert.True(t, cover.Program == "" || isMinor(cover.Program))
	})
}
