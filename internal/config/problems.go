package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/holdpoint/holdpoint/internal/fault"
)

const (
	// maxDetails bounds the problems that one error lists.
	maxDetails = 100

	// maxQuoted bounds a name that a message repeats.
	maxQuoted = 80
)

// Problem is something wrong with a configured thing.
type Problem struct {
	Ref Ref

	// Field leads from the thing to the problem, such as rules[0].match.tool.
	Field   string
	Message string

	// Warning says that the problem does not stop a save.
	Warning bool
}

// Invalid returns the fault for a configuration that cannot be saved.
func Invalid(details []fault.Detail) *fault.Error {
	err := fault.New(fault.Invalid, "invalid_configuration", "%s", Describe(details[0]))
	if len(details) > 1 {
		err.Message += fmt.Sprintf(" (and %d more)", len(details)-1)
	}
	err.Details = details[:min(len(details), maxDetails)]
	return err
}

// Describe writes a problem as a compiler would: file:line: field: message.
func Describe(d fault.Detail) string {
	place := d.File
	if d.Line > 0 && place == "" {
		place = "line " + strconv.Itoa(d.Line)
	} else if d.Line > 0 {
		place += ":" + strconv.Itoa(d.Line)
	}
	return strings.Join(given(place, d.Field, d.Message), ": ")
}

func child(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }

func quote(name string) string {
	if len(name) > maxQuoted {
		name = strings.ToValidUTF8(name[:maxQuoted], "") + "…"
	}
	return strconv.Quote(name)
}

// suggest returns the end of a message about a name that is not among valid: the nearest one, or the choices.
func suggest(name string, valid []string) string {
	const maxListed = 16
	if len(valid) == 0 {
		return ""
	}
	name = strings.ToLower(name[:min(len(name), maxQuoted)])
	nearest, least := "", maxQuoted
	for _, candidate := range valid {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance < least || distance == least && candidate < nearest {
			nearest, least = candidate, distance
		}
	}
	if least <= max(2, utf8.RuneCountInString(name)/2) {
		return "; did you mean " + quote(nearest) + "?"
	}
	if len(valid) > maxListed {
		return ""
	}
	return "; the choices are " + strings.Join(slices.Sorted(slices.Values(valid)), ", ")
}

// Detail returns the problem with no file to place it in, so its message names the thing.
func (p Problem) Detail() fault.Detail {
	return fault.Detail{Message: strings.Join(given(p.Ref.String(), p.Field, p.Message), ": ")}
}

// ByName restates a problem in the file for a reader who has not seen its text: "source crm: mcp.url" for "sources[2].mcp.url".
func (f *File) ByName(d fault.Detail) fault.Detail {
	head, field, _ := strings.Cut(d.Field, ".")
	for path, doc := range f.places() {
		if path == head {
			return Problem{Ref: doc.Ref(), Field: field, Message: d.Message}.Detail()
		}
	}
	return fault.Detail{Field: d.Field, Message: d.Message}
}
