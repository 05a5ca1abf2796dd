package journal

import (
	"context"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// Entry is an event with its time.
type Entry struct {
	At time.Time `json:"at"`
	*holdpointv1.Event
}

// Read returns up to limit events older than the event before, newest first, including all that this replica
// has taken so far. An admin reads the workspace's, and a member their own.
func (w *Writer) Read(ctx context.Context, person *identity.Person, filter store.JournalFilter, before string, limit int) ([]Entry, error) {
	if !person.Role.IsAdmin() {
		if filter.User != "" && !strings.EqualFold(filter.User, person.Email) {
			return nil, nil
		}
		filter.User = person.Email
	}
	w.Flush()
	records, err := w.store.Records(ctx, person.Workspace, filter, before, limit)
	entries := make([]Entry, len(records))
	for i, record := range records {
		entries[i] = Entry{At: id.Time(record.GetEvent().GetId()), Event: record.GetEvent()}
	}
	return entries, err
}
