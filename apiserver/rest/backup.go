package rest

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

var errDataDirOnly = fault.New(fault.Forbidden, "data_directory_required",
	"A backup holds every workspace, so it is taken on the server's own machine, with --data-dir.")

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
