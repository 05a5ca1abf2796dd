package policy

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time, written as 90s, 10m, 24h, 30d or 1d12h.
type Duration time.Duration

const (
	day         = 24 * time.Hour
	maxDuration = 36500 * day
)

var errDuration = errors.New("a duration is a number with a unit, such as 90s, 10m, 24h or 30d")

// ParseDuration reads a duration of at most 100 years. Negative ones are refused.
func ParseDuration(text string) (Duration, error) {
	var whole time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		days, err := strconv.ParseUint(count, 10, 16)
		if err != nil {
			return 0, errDuration
		}
		whole, text = time.Duration(days)*day, "0s"+rest
	}
	part, err := time.ParseDuration(text)
	if err != nil || part < 0 || part > maxDuration-whole {
		return 0, errDuration
	}
	return Duration(whole + part), nil
}

// Std returns d as a time.Duration.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String writes d in the largest unit that divides it. A single day reads 24h.
func (d Duration) String() string {
	count := func(unit time.Duration) string { return strconv.FormatInt(int64(d.Std()/unit), 10) }
	switch t := d.Std(); {
	case t == 0 || t%time.Second != 0:
		return t.String()
	case t > day && t%day == 0:
		return count(day) + "d"
	case t%time.Hour == 0:
		return count(time.Hour) + "h"
	case t%time.Minute == 0:
		return count(time.Minute) + "m"
	}
	return count(time.Second) + "s"
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
