package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A place is where a line names a file and a line number. It covers text[from:to].
type place struct {
	from, to int
	column   bool
}

func (p place) found() bool { return p.to > 0 }

// placeIn finds the first of a.c:12, a.c:12:3, a.ts(12,3), A.java:[12,3] and "a.py", line 12.
func placeIn(text string) place {
	for dot := 0; ; {
		next := strings.IndexByte(text[dot:], '.')
		if next < 0 {
			return place{}
		}
		dot += next + 1
		end := scan.Skip(text, dot, scan.IsLetter)
		if end == dot || end-dot > len("svelte") {
			continue
		}
		for _, joint := range []string{":", "(", ":[", `", line `, " line "} {
			if !strings.HasPrefix(text[end:], joint) {
				continue
			}
			to := scan.Skip(text, end+len(joint), scan.IsDigit)
			from := scan.SkipBack(text, dot, func(b byte) bool { return b > ' ' && b != '(' && b != '"' })
			if to == end+len(joint) || isAddress(text[from:end]) {
				continue
			}
			if column := scan.Skip(text, to+1, scan.IsDigit); column > to+1 && (text[to] == ':' || text[to] == ',') {
				return place{from, scan.Skip(text, column, func(b byte) bool { return b == ')' || b == ']' }), true}
			}
			return place{from, to, false}
		}
	}
}

// isAddress tells a host with its port from a file with its line.
func isAddress(name string) bool {
	return strings.HasPrefix(name, "http") || scan.HasAnySuffix(name, ".com", ".org", ".io", ".net", ".local")
}

// isForeign reports that a line points into a library or a runtime, where the reader has nothing to mend.
func isForeign(text string) bool {
	return scan.ContainsAny(text, "node_modules/", "node:", "-packages/", "/lib/python", "<frozen ", "/rustc/", "/.cargo/", "/pkg/mod/", "/vendor/", "/gems/",
		"/usr/", "/src/runtime/", "/src/testing/", "_testmain.go", "at java.", "at jdk.", "at sun.", "at org.junit.", "at org.apache.", "at org.gradle.", "(<anonymous>)")
}
