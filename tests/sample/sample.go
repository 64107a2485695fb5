// Package sample makes the text that tests of several packages read as a job's output.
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
