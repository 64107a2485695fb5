package tail

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkMasking(b *testing.B) {
	log := strings.Repeat(strings.Repeat("ok  \texample.com/project/store\t0.012s\n", 99)+"tests/test_auth.py::test_token PASSED\n", 1000)
	m := NewMasker([]string{known, random})
	for name, work := range map[string]func(io.Reader) error{
		"search": func(log io.Reader) error { _, err := m.Learn(log); return err },
		"logs":   func(log io.Reader) error { _, err := io.Copy(m.Writer(io.Discard), log); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				// The limit makes the log arrive in pieces, as a file's does.
				require.NoError(b, work(io.LimitReader(strings.NewReader(log), int64(len(log)))))
			}
		})
	}
}
