// Package sample makes the output and the files that tests of several packages work on.
package sample

import (
	"fmt"
	"strings"
)

// Numbered repeats a format that has one verb, with the numbers from 1 to count.
func Numbered(format string, count int) string {
	var out strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// SourceFiles returns the content of source-sized files by their paths, fifty to a directory.
func SourceFiles(count int) map[string]string {
	files := make(map[string]string, count)
	for i := range count {
		files[fmt.Sprintf("pkg%d/sub%d/file%d.go", i/1000, i/50, i)] = strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 100)
	}
	return files
}
