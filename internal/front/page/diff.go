package page

import "strings"

// diffLine is a line of a unified diff. Its class picks the colour.
type diffLine struct{ Class, Text string }

func diffLines(diff string) []diffLine {
	var lines []diffLine
	for all := strings.Split(strings.TrimSuffix(diff, "\n"), "\n"); len(all) > 0; all = all[1:] {
		line := diffLine{Text: all[0]}
		name, mayBeFile := strings.CutPrefix(line.Text, "--- ")
		switch {
		case mayBeFile && len(all) > 2 && all[1] == "+++ "+name && strings.HasPrefix(all[2], "@@"):
			line, all = diffLine{"file", name}, all[1:]
		case strings.HasPrefix(line.Text, "+"):
			line.Class = "added"
		case strings.HasPrefix(line.Text, "-"):
			line.Class = "removed"
		case strings.HasPrefix(line.Text, "@@"):
			line.Class = "hunk"
		}
		lines = append(lines, line)
	}
	return lines
}
