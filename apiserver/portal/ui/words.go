package ui

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Tone is the colour of a badge or a notice.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Info    Tone = "info"
	Good    Tone = "good"
	Warning Tone = "warning"
	Danger  Tone = "danger"
)

type wording struct {
	label string
	tone  Tone
}

// statuses words the statuses of gates, calls and runs, and verdicts, tiers and behaviours.
var statuses = map[string]wording{
	"pending": {"Waiting", Warning}, "approved": {"Approved", Good}, "denied": {"Denied", Danger},
	"expired": {"Lapsed", Neutral}, "cancelled": {"Cancelled", Neutral},
	"running": {"Running", Info}, "succeeded": {"Succeeded", Good}, "failed": {"Failed", Danger},
	"not_run": {"Did not run", Danger}, "unknown": {"Unknown", Warning},
	"allow": {"Allowed", Good}, "hold": {"Held", Warning}, "deny": {"Denied", Danger},
	"act": {"Act", Info}, "privileged": {"Privileged", Danger}, "write": {"Write", Info}, "delete": {"Delete", Danger},
}

// Wording returns the tone and the label that Status gives a status.
func Wording[S ~string](status S) (Tone, string) {
	if known, ok := statuses[string(status)]; ok {
		return known.tone, known.label
	}
	return Neutral, Words(string(status))
}

// Capital puts the first letter in upper case.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Words turns a code such as over_ceiling into "Over ceiling".
func Words(code string) string { return Capital(strings.ReplaceAll(code, "_", " ")) }

// Number writes a count with commas between the thousands.
func Number[N ~int | ~int32 | ~int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes "1 call" or "2 calls".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Span writes a duration in its largest unit, rounded down.
func Span(d time.Duration) string {
	switch d = d.Abs(); {
	case d < time.Minute:
		return Count(d/time.Second, "second")
	case d < time.Hour:
		return Count(d/time.Minute, "minute")
	case d < 48*time.Hour:
		return Count(d/time.Hour, "hour")
	}
	return Count(d/(24*time.Hour), "day")
}

func relative(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Second:
		return "in " + Span(since)
	case since < time.Minute:
		return "just now"
	default:
		return Span(since) + " ago"
	}
}

func machineTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
func exactTime(t time.Time) string   { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

// Cut shortens text to at most so many characters, the last of which is then an ellipsis.
func Cut(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s…", max(most-1, 0), text)
}

// Indent lays out JSON for reading. Anything else comes back as it is.
func Indent(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Indent(jsontext.WithIndent("  ")) // It leaves what it cannot read unchanged.
	return string(value)
}

// MostShown bounds one value on a page, in characters. The API has all of it.
const MostShown = 20_000

// Readable indents JSON without touching its numbers, and cuts what is long. Other text is only cut.
func Readable[T ~string | ~[]byte](text T) string {
	value := jsontext.Value(string(text))
	if len(value) > MostShown || value.Indent(jsontext.WithIndent("  ")) != nil {
		return Cut(string(text), MostShown)
	}
	return Cut(string(value), MostShown)
}
