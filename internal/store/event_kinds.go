package store

import (
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/fault"
)

var eventKinds = []string{"decision", "resolution", "outcome", "access", "change", "refusal", "notification", "run"}

// Check refuses a kind that no event has, since an empty list would read as "nothing happened".
func (f JournalFilter) Check() error {
	if f.Kind == "" || slices.Contains(eventKinds, f.Kind) {
		return nil
	}
	return fault.New(fault.Invalid, "unknown_kind", "No event has that kind. The kinds are %s.", strings.Join(eventKinds, ", "))
}
