package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/embedded/temporal"
	"github.com/holdpoint/holdpoint/internal/memory"
	"github.com/holdpoint/holdpoint/internal/telemetry"
	"github.com/holdpoint/holdpoint/service"
)

// startUp is about how long a replica takes to have run the code that it runs only once.
const startUp = time.Second

// backend is the flags that serve and worker share.
type backend struct {
	PublicURL string        `placeholder:"URL" help:"Where people reach the portal; links in notes start with it (default: the listen address)."`
	Drain     time.Duration `default:"70s" help:"How long running calls may finish after SIGTERM. Those still running then are cut off, and are unknown."`

	database
	outsideTemporal
	Telemetry telemetry.Flags  `embed:""`
	Limits    gate.Limits      `embed:""`
	Features  service.Features `embed:""`
}

// start starts the services that no flag names. It calls run with what a replica needs, and stops them again
// when that returns.
func (b *backend) start(ctx context.Context, run func(*datadir.Dir, service.Options) error) error {
	tracer, flush, err := b.Telemetry.Start(ctx)
	if err != nil {
		return err
	}
	defer flush()
	outside, err := b.temporalOptions()
	if err != nil {
		return err
	}
	return b.open(ctx, func(dir *datadir.Dir, url string, key []byte) error {
		options := service.Options{
			DatabaseURL: url, EncryptionKey: key, Temporal: outside, TaskQueue: "holdpoint", Retention: true,
			PublicURL: strings.TrimRight(b.PublicURL, "/"), SpoolDir: filepath.Join(dir.Path(), "spool"),
			Drain: b.Drain, Limits: b.Limits, Tracer: tracer, Features: b.Features,
		}
		go memory.TuneHeap(ctx)
		if b.TemporalAddress != "" {
			defer time.AfterFunc(startUp, memory.ReleaseBinary).Stop()
			return run(dir, options)
		}
		server, err := temporal.Start(ctx, url)
		if err != nil {
			return err
		}
		options.Temporal = client.Options{HostPort: server.Address, Namespace: temporal.Namespace}
		return errors.Join(run(dir, options), server.Stop())
	})
}
