package terminal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/tests/sample"
)

var benchEnv = []string{"HOME=/home/me", "A_TOKEN=Zq7Lw2Xv9Rk4Tb8Nm3Hc6Jd5Fg1Ps0Y", "B_KEY=a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "DB_URL=pg://u:open-sesame@h/db"}

func BenchmarkRead(b *testing.B) {
	m := secret.NewMasker(secret.InEnv(benchEnv))
	for _, c := range []struct{ name, log string }{
		{"tiny", "accuracy 0.93\n"},
		{"tests1MB", sample.Numbered(passing, 21_000)},
		{"colour1MB", sample.Numbered("\x1b[32mPASSED\x1b[0m tests/test_things.py::test_%d\n", 21_000)},
		{"lineFrames", "start\n" + sample.Numbered(lineFrame, 50_000)},
		{"blockFrames", "start\n\n\n" + sample.Numbered(blockFrame, 50_000)},
		{"blank8MB", "start" + strings.Repeat("\n", 8<<20)},
		{"oneLine1MB", strings.Repeat("word: 12, ", 100_000)},
		{"escapes1MB", strings.Repeat("\x1b[1mx\b", 170_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			log := strings.NewReader(c.log)
			var err error
			for b.Loop() {
				_, err = terminal.Read(log, log.Size(), m)
			}
			require.NoError(b, err)
		})
	}
}

func BenchmarkNewMasker(b *testing.B) {
	for b.Loop() {
		secret.NewMasker(secret.InEnv(benchEnv))
	}
}
