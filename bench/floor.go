package main

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/netguard"
)

// floorCmd is the least that a gateway can do if it commits to PostgreSQL before it sends. It reads no JSON, checks no
// key or rule, and writes each batch of requests to a table without an index.
type floorCmd struct {
	Upstream string `arg:""`
	Database string `arg:""`
}

// entry is a request that waits for its commit.
type entry struct {
	body      []byte
	committed chan error
}

func (f *floorCmd) Run(ctx context.Context) error {
	db, err := pgx.Connect(ctx, f.Database)
	if err != nil {
		return err
	}
	if _, err := db.Exec(ctx, `CREATE TABLE requests (body bytea)`); err != nil {
		return err
	}
	entries := make(chan entry, 1024)
	go commitBatches(ctx, db, entries)

	client := netguard.New(netguard.Options{AllowPrivate: true})
	relay := func(r *http.Request) ([]byte, error) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		e := entry{body, make(chan error, 1)}
		entries <- e
		if err := <-e.committed; err != nil {
			return nil, err
		}
		req, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, f.Upstream+"/mcp", bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		return io.ReadAll(resp.Body)
	}
	return driver.Listen(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, err := relay(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	}))
}

// commitBatches commits, in one statement, whatever has queued since the last.
func commitBatches(ctx context.Context, db *pgx.Conn, entries <-chan entry) {
	for first := range entries {
		batch, bodies := []entry{first}, [][]byte{first.body}
		for range len(entries) {
			next := <-entries
			batch, bodies = append(batch, next), append(bodies, next.body)
		}
		_, err := db.Exec(ctx, `INSERT INTO requests SELECT unnest($1::bytea[])`, bodies)
		for _, e := range batch {
			e.committed <- err
		}
	}
}
