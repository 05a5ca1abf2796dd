package rest

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var errDataDirOnly = fault.New(fault.Forbidden, "data_dir_required",
	"A backup holds every workspace, so it is taken on the server's own machine, with --data-dir.")

// RegisterUnknowns adds the routes by which an admin settles calls whose outcome is unknown.
func RegisterUnknowns(api *auth.API, door *gate.Service) {
	auth.Register(api, auth.Admin(identity.Read), operation("listUnknownCalls", http.MethodGet, "/v1/unknown-calls", "operations", "List calls that may or may not have run"),
		func(ctx context.Context, in *Paging) (*Reply[List[*gate.Unknown]], error) {
			calls, err := door.Unknowns(ctx, auth.PersonOf(ctx), in.Cursor, in.Limit+1)
			return listUpTo(calls, in.Limit, func(call *gate.Unknown) string { return call.ID }, err)
		})
	auth.Register(api, auth.Admin(identity.Manage), operation("recordFinding", http.MethodPost, "/v1/unknown-calls/{id}/finding", "operations", "Record what became of one"),
		func(ctx context.Context, in *struct {
			ByID
			Body gate.Finding
		}) (*struct{}, error) {
			return nil, door.RecordFinding(ctx, auth.PersonOf(ctx), in.ID, &in.Body)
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

// RegisterBackup adds the route that streams a backup.
func RegisterBackup(api *auth.API, db *store.Store) {
	backup := operation("createBackup", http.MethodPost, "/v1/backup", "operations", "Stream a backup to the holder of the data directory")
	backup.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"application/zip": {}}}}
	auth.Register(api, auth.Admin(identity.Manage), backup, func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
		person := auth.PersonOf(ctx)
		if person.Channel != policy.ChannelDataDir {
			return nil, errDataDirOnly
		}
		if err := db.Journal(ctx, journal.Change(person, "create", "backup", "")); err != nil {
			return nil, err
		}
		return &huma.StreamResponse{Body: func(out huma.Context) {
			out.SetHeader("Content-Type", "application/zip")
			// A zip file that was cut short has no directory, so the client cannot mistake it for a backup.
			if err := db.Backup(ctx, out.BodyWriter()); err != nil {
				slog.Error("a backup failed", "error", err)
			}
		}}, nil
	})
}
