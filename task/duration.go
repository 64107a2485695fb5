package task

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Duration is a time.Duration written as text, such as "90s" or "1h30m". It also reads days, as in "7d".
type Duration time.Duration

// Std returns the duration as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String leaves out trailing zero units: "5m", not "5m0s".
func (d Duration) String() string {
	text := d.Std().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := parseWithDays(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40q is not a duration: write it like 90s, 5m, 1h30m or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// parseWithDays is time.ParseDuration with a leading count of days, which have 24 hours each.
func parseWithDays(text string) (time.Duration, error) {
	const hoursInDay = 24
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	asHours, err := time.ParseDuration(count + "h")
	if err != nil || strings.Trim(count, "0123456789.") != "" || asHours > math.MaxInt64/hoursInDay {
		return 0, errors.New("bad count of days")
	}
	return time.ParseDuration((hoursInDay * asHours).String() + rest)
}
