package page

import "strings"

// diffLine is a line of a unified diff. Its class picks the colour.
type diffLine struct{ Class, Text string }

func diffLines(diff string) []diffLine {
	classes := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}
	var lines []diffLine
	for line := range strings.Lines(diff) {
		lines = append(lines, diffLine{classes[line[0]], strings.TrimSuffix(line, "\n")})
	}
	return lines
}
