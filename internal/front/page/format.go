package page

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

func ago(then time.Time) string {
	if time.Since(then) < time.Minute {
		return "just now"
	}
	return humanize.Time(then)
}

// clock leaves out the date if it is today's.
func clock(then time.Time) string {
	if then = then.Local(); then.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return then.Format(time.TimeOnly)
	}
	return then.Format("2 Jan, 15:04")
}

// shortPath writes the user's home directory as ~.
func shortPath(path string) string {
	home, err := os.UserHomeDir()
	if rest, within := strings.CutPrefix(path, home+"/"); within && err == nil {
		return "~/" + rest
	}
	return path
}

func count(n int) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func percent(part, whole int64) string {
	return fmt.Sprintf("%s%%", humanize.FtoaWithDigits(100*float64(part)/float64(max(whole, 1)), 1))
}
