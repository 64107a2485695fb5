//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// TestSizes takes each input that has a limit at a usual size, at ten times that, and past the limit.
func TestSizes(t *testing.T) {
	h := rig.New(t)
	h.Must("run", "--wait", "--", "true")
	worker := strconv.Itoa(h.WorkerPID())
	type input struct {
		name  string
		sizes [3]int
		// call returns starter's arguments and its stdin.
		call func(size int) ([]string, string)
	}
	run := func(args ...string) []string { return append([]string{"run", "--wait"}, args...) }
	for _, in := range []input{
		{"command, in arguments of 100 bytes", [3]int{10, 100, 11_000}, func(n int) ([]string, string) {
			return run(append([]string{"--", "true"}, slices.Repeat([]string{strings.Repeat("x", 99)}, n)...)...), ""
		}},
		{"probes", [3]int{6, 60, 65}, func(n int) ([]string, string) {
			// Probes that are alike would count as one.
			var probes []string
			for i := range n {
				probes = append(probes, fmt.Sprint("--probe=echo ", i))
			}
			return run(append(probes, "--", "true")...), ""
		}},
		{"session value, in bytes", [3]int{50_000, 500_000, 100_000_000}, func(n int) ([]string, string) {
			return []string{"session", "set", "s", "doc=-"}, strings.Repeat("x", n)
		}},
		{"result, in bytes", [3]int{1_500, 15_000, 100_000_000}, func(n int) ([]string, string) {
			return run("--shell", fmt.Sprintf(`yes | head -c %d > "$ROUSE_RESULT"; true`, n)), ""
		}},
		{"probe's JSON, in levels", [3]int{10, 100, 400_000}, func(n int) ([]string, string) {
			return run("--probe", "cat "+h.Write(fmt.Sprint("nested", n), strings.Repeat("[", n)+strings.Repeat("]", n)), "--", "true"), ""
		}},
	} {
		for i, size := range in.sizes {
			args, stdin := in.call(size)
			// This sets the worker's peak back to what it holds now.
			h.Shell("echo 5 > /proc/" + worker + "/clear_refs")
			code := 0
			took := repeat(5, func() time.Duration {
				cmd := command(h, filepath.Join(rig.Bin, "starter"), args...)
				cmd.Stdin = strings.NewReader(stdin)
				began := time.Now()
				_ = cmd.Run()
				code = cmd.ProcessState.ExitCode()
				return time.Since(began)
			})
			require.True(t, code == 0 || (i == 2 && code == 64), "%s at %d: exit %d", in.name, size, code)
			peak, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(h.Read("/proc/" + worker + "/status"))[1])
			row(fmt.Sprintf("%s: %d", in.name, size), fmt.Sprintf("%s | exit %d | worker's peak resident %d MB", ms(took.at(0.5)), code, peak*1024/1e6))
		}
	}
}
