package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/e2e/driver"
	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
	"github.com/holdpoint/holdpoint/internal/embedded/temporal"
)

const baselineQueue = "baseline"

// baselineCmd is an approval service as a Temporal tutorial would write it, on
// the same PostgreSQL and Temporal settings as Holdpoint. It has no
// credentials, policy or encryption to pay for.
type baselineCmd struct {
	Dir      string `arg:""`
	Upstream string `arg:""`
}

func (b *baselineCmd) Run(ctx context.Context) (err error) {
	database, err := postgres.Start(ctx, b.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Stop()) }()
	server, err := temporal.Start(ctx, database.URL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	pool, err := pgxpool.New(ctx, database.URL+"&pool_max_conns=16")
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := pool.Exec(ctx, baselineSchema); err != nil {
		return err
	}
	c, err := client.DialContext(ctx, client.Options{HostPort: server.Address, Namespace: temporal.Namespace, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, baselineQueue, worker.Options{})
	w.RegisterWorkflow(approval)
	w.RegisterActivity(&steps{pool: pool, upstream: driver.NewClient(b.Upstream, "")})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	return driver.Listen(ctx, baselineRoutes(c))
}

func baselineRoutes(c client.Client) http.Handler {
	routes := http.NewServeMux()
	handle := func(pattern string, status int, answer func(*http.Request) (driver.Call, error)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			call, err := answer(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			w.WriteHeader(status)
			_ = json.MarshalWrite(w, call)
		})
	}
	handle("POST /v1/calls", http.StatusAccepted, func(r *http.Request) (driver.Call, error) {
		var request struct {
			Arguments jsontext.Value `json:"arguments"`
		}
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			return driver.Call{}, err
		}
		id := rand.Text()
		_, err := c.ExecuteWorkflow(r.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: baselineQueue}, approval, id, string(request.Arguments))
		return driver.Call{ID: id, ApprovalID: id, Status: "pending"}, err
	})
	handle("POST /v1/gates/{id}/decision", http.StatusOK, func(r *http.Request) (driver.Call, error) {
		return driver.Call{Status: "running"}, c.SignalWorkflow(r.Context(), r.PathValue("id"), "", decisionSignal, nil)
	})
	handle("GET /v1/calls/{id}", http.StatusOK, func(r *http.Request) (driver.Call, error) {
		var result string
		err := c.GetWorkflow(r.Context(), r.PathValue("id"), "").Get(r.Context(), &result)
		return driver.Call{Status: "succeeded", Result: jsontext.Value(result)}, err
	})
	return routes
}
