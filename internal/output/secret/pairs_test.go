package secret

import (
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

var countIn = flag.String("count-pairs", "", "write pairs.txt from the source files under these directories, parted by colons")

// eachFile reads the files under root that have one of these extensions.
func eachFile(t *testing.T, root string, extensions []string, visit func(path, text string)) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains(extensions, filepath.Ext(path)) {
			return err
		}
		text, err := os.ReadFile(path)
		visit(path, string(text))
		return err
	}))
}

// TestCountPairs checks the table's size, and with -count-pairs makes it anew.
func TestCountPairs(t *testing.T) {
	if *countIn == "" {
		require.Len(t, pairCosts, pairKinds*(pairKinds+1))
		return
	}
	var counts [pairKinds][pairKinds]float64
	for _, root := range filepath.SplitList(*countIn) {
		eachFile(t, root, []string{".go", ".py", ".js", ".md"}, func(_, text string) {
			// Large files and long lines are mostly tables of generated data.
			for line := range strings.Lines(text[:min(len(text), 16<<10)]) {
				if line = strings.TrimSpace(line); len(line) > 120 || scan.ContainsAny(line, "0x", `\x`, `\u`) {
					continue
				}
				previous := pairKind(' ')
				for i := range len(line) {
					if utf8.RuneStart(line[i]) {
						counts[previous][pairKind(line[i])]++
						previous = pairKind(line[i])
					}
				}
			}
		})
	}
	var table []byte
	for _, row := range counts {
		total := 1.0
		for _, count := range row {
			total += count
		}
		for _, count := range row {
			table = append(table, "0123456789abcdef"[int(min(15, math.Round(-math.Log2(count/total))))])
		}
		table = append(table, '\n')
	}
	require.NoError(t, os.WriteFile("pairs.txt", table, 0o644))
}
