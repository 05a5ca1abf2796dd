package main

import (
	"context"
	"errors"

	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/service"
)

type workerCmd struct {
	Backend backend `embed:""`
}

func (c *workerCmd) Run(ctx context.Context, t *cli.Terminal) error {
	b := &c.Backend
	if b.DatabaseURL == "" || b.TemporalAddress == "" || b.PublicURL == "" {
		return errors.New("a worker needs the replicas' --database-url, --temporal-address and --public-url")
	}
	if err := checkPublicURL(b.PublicURL); err != nil {
		return err
	}
	return b.start(ctx, func(_ *datadir.Dir, options service.Options) error {
		replica, err := service.New(ctx, options)
		if err != nil {
			return err
		}
		t.Say("The Holdpoint worker is running")
		return replica.Run(ctx)
	})
}
