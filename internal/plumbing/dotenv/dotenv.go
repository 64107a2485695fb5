// Package dotenv reads the .env files that a job may load, so that their values can be masked.
package dotenv

import (
	"slices"
	"strings"

	"github.com/subosito/gotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rouse/rouse/internal/plumbing/regular"
)

// maxBytes is how much of a file is read.
const maxBytes = 1 << 20

func entriesOf(files []string) (entries []string) {
	slices.Sort(files)
	for _, path := range slices.Compact(files) {
		entries = append(entries, parse(read(path))...)
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

func read(path string) string {
	raw, _ := regular.Read(path, maxBytes)
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// Some programs take $ for a variable, # for a comment and \ for an escape, and
// others keep them. Private characters stand in for them while the library reads.
var (
	keepDollars = strings.NewReplacer(`\$`, "\ue000", "$", "\ue000")
	keepAll     = strings.NewReplacer("$", "\ue000", "#", "\ue001", `\`, "\ue002")
	putBack     = strings.NewReplacer("\ue000", "$", "\ue001", "#", "\ue002", `\`)
)

func parse(text string) []string {
	var entries []string
	add := func(text string) (ok bool) {
		values, err := gotenv.Unmarshal(text)
		for name, value := range values {
			entries = append(entries, name+"="+putBack.Replace(value))
		}
		return err == nil && len(values) > 0
	}
	lines := strings.Split(text, "\n")
	// The library stops at a bad line and keeps only a name's last value, so it gets one entry at a time.
	for i := range lines {
		// A value that was commented out may still be valid, and `cat` prints it.
		line := strings.TrimLeft(lines[i], "# \t")
		name, value, isEntry := strings.Cut(line, "=")
		if !isEntry && !strings.Contains(line, ":") {
			continue
		}
		if strings.ContainsAny(value, `#\$`) && !strings.Contains(value, " #") {
			add(keepAll.Replace(line))
		}
		if add(keepDollars.Replace(line)) || !isEntry {
			continue
		}
		if end := closingLine(lines, i, strings.TrimSpace(value)); end > i {
			add(keepDollars.Replace(strings.Join(lines[i:end+1], "\n")))
		}
		entries = append(entries, strings.TrimSpace(name)+"="+strings.Trim(value, `"' `))
	}
	return entries
}

// closingLine returns the line on which a quoted value that starts on line i ends, or i.
func closingLine(lines []string, i int, value string) int {
	const maxLines = 200
	if !strings.HasPrefix(value, `"`) && !strings.HasPrefix(value, "'") {
		return i
	}
	return i + 1 + slices.IndexFunc(lines[i+1:min(len(lines), i+maxLines)], func(line string) bool { return strings.Contains(line, value[:1]) })
}
