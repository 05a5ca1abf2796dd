package rest

import (
	"bytes"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
)

type download struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// RegisterJournal adds the routes that read the journal.
func RegisterJournal(api *auth.API, events *journal.Writer) {
	read := auth.Person(identity.Read)
	find := func(ctx context.Context, filter store.JournalFilter, before string, limit int) ([]journal.Entry, error) {
		if err := filter.Check(); err != nil {
			return nil, err
		}
		return events.Read(ctx, auth.PersonOf(ctx), filter, before, limit)
	}
	auth.Register(api, read, operation("listEvents", http.MethodGet, "/v1/journal", "journal", "List events, newest first"),
		func(ctx context.Context, in *struct {
			store.JournalFilter
			Paging
		}) (*Reply[List[journal.Entry]], error) {
			entries, err := find(ctx, in.JournalFilter, in.Cursor, in.Limit+1)
			return listUpTo(entries, in.Limit, func(e journal.Entry) string { return e.Id }, err)
		})

	export := operation("exportEvents", http.MethodGet, "/v1/journal.csv", "journal", "Export up to 10,000 events as CSV")
	export.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"text/csv": {}}}}
	auth.Register(api, read, export, func(ctx context.Context, in *store.JournalFilter) (*download, error) {
		entries, err := find(ctx, *in, "", journal.MaxCSVRows+1)
		if err != nil {
			return nil, err
		}
		var file bytes.Buffer
		err = journal.WriteCSV(&file, entries)
		return &download{"text/csv; charset=utf-8", `attachment; filename="holdpoint-journal.csv"`, file.Bytes()}, err
	})
}

// RegisterChain adds the routes that check the journal for tampering.
func RegisterChain(api *auth.API, events *journal.Writer, chain *journal.Chain) {
	admin := auth.Admin(identity.Read)
	auth.Register(api, admin, operation("createCheckpoint", http.MethodPost, "/v1/journal/checkpoint", "journal", "Take a checkpoint to keep elsewhere"),
		func(ctx context.Context, _ *struct{}) (*Reply[*journal.Checkpoint], error) {
			events.Flush()
			return reply(chain.Checkpoint(ctx, auth.PersonOf(ctx).Workspace))
		})
	auth.Register(api, admin, operation("verifyJournal", http.MethodPost, "/v1/journal/verify", "journal", "Check the journal, and optionally a checkpoint"),
		func(ctx context.Context, in *struct{ Body *journal.Checkpoint }) (*Reply[*journal.Report], error) {
			events.Flush()
			return reply(chain.Verify(ctx, auth.PersonOf(ctx).Workspace, in.Body))
		})
}
