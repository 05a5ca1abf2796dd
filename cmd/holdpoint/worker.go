package main

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/service"
)

type workerCmd struct {
	Listen  string  `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to serve /healthz, /readyz and /metrics (default: a free port on this machine)."`
	Backend backend `embed:""`
}

func (c *workerCmd) Run(ctx context.Context, t *cli.Terminal) error {
	return c.Backend.Telemetry.Fatal(c.work(ctx, t))
}

func (c *workerCmd) work(ctx context.Context, t *cli.Terminal) error {
	b := &c.Backend
	if b.DatabaseURL == "" || b.TemporalAddress == "" || b.PublicURL == "" {
		return errors.New("a worker needs the replicas' --database-url, --temporal-address and --public-url")
	}
	server := serveCmd{Listen: c.Listen, Backend: c.Backend, workerOnly: true}
	return server.serve(ctx, func(context.Context, *service.Service) error {
		b.Telemetry.Announce(t.Out, "The Holdpoint worker is running")
		return nil
	})
}
