package secret

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkMasking(b *testing.B) {
	m := NewMasker([]string{known, random})
	for style, lines := range map[string]string{
		"plain":    strings.Repeat("ok  \texample.com/project/store\t0.012s\n", 99) + "tests/test_auth.py::test_token PASSED\n",
		"coloured": strings.Repeat("\x1b[32m--- PASS\x1b[0m: TestSomethingOrOther/with_a_case (0.01s)\n", 100),
		"labelled": strings.Repeat("INFO auth: refreshed the token of user 12, cache key miss, signal 0\n", 100),
	} {
		log := strings.Repeat(lines, 1000)
		for name, work := range map[string]func(io.Reader) error{
			"search": func(log io.Reader) error { _, err := m.Learn(log); return err },
			"logs":   func(log io.Reader) error { _, err := io.Copy(m.Writer(io.Discard), log); return err },
		} {
			b.Run(style+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(log)))
				for b.Loop() {
					// The limit makes the log arrive in pieces, as a file's does.
					require.NoError(b, work(io.LimitReader(strings.NewReader(log), int64(len(log)))))
				}
			})
		}
	}
}
