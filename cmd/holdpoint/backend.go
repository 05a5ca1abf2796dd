package main

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"go.temporal.io/sdk/client"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/embedded/postgres"
	"github.com/holdpoint/holdpoint/internal/embedded/temporal"
	"github.com/holdpoint/holdpoint/service"
)

// backend is the flags that serve and worker share.
type backend struct {
	DataDir   string `default:"${data_dir}" placeholder:"DIR" help:"Where the private PostgreSQL, the encryption key and the journal's spool are kept."`
	PublicURL string `placeholder:"URL" help:"Where people reach the portal; links in notes start with it (default: the listen address)."`

	DatabaseURL       string `group:"Outside services" placeholder:"URL" help:"Use this PostgreSQL instead of a private one."`
	EncryptionKey     string `group:"Outside services" placeholder:"BASE64" help:"32 bytes that every replica shares (default: the data directory's). Prefer the variable."`
	TemporalAddress   string `group:"Outside services" placeholder:"HOST:PORT" help:"Use this Temporal instead of one in this process."`
	TemporalNamespace string `group:"Outside services" default:"holdpoint" help:"The namespace on the outside Temporal. Give each deployment its own."`
	TemporalTLS       bool   `group:"Outside services" name:"temporal-tls" help:"Reach Temporal over TLS."`
	TemporalAPIKey    string `group:"Outside services" name:"temporal-api-key" placeholder:"KEY" help:"Sign in to Temporal with this key, over TLS. Prefer the variable."`

	LogLevel  slog.Level `default:"info" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`

	Features service.Features `embed:""`
}

// start takes the data directory and starts the services that no flag names. It calls run with what a replica
// needs, and stops them again when that returns.
func (b *backend) start(ctx context.Context, run func(*datadir.Dir, service.Options) error) (err error) {
	b.setUpLog()
	dir, err := datadir.Open(ctx, b.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	options := service.Options{
		Version: version(), DatabaseURL: b.DatabaseURL, Temporal: b.temporalOptions(), TaskQueue: "holdpoint", Retention: true,
		PublicURL: strings.TrimRight(b.PublicURL, "/"), SpoolDir: filepath.Join(dir.Path(), "spool"), Features: b.Features,
	}
	if options.EncryptionKey, err = b.key(dir); err != nil {
		return err
	}
	if b.DatabaseURL == "" {
		database, startErr := postgres.Start(ctx, dir.Path())
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, database.Stop()) }()
		options.DatabaseURL = database.URL
	}
	if b.TemporalAddress == "" {
		server, startErr := temporal.Start(ctx, options.DatabaseURL)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Stop()) }()
		options.Temporal = client.Options{HostPort: server.Address, Namespace: temporal.Namespace}
	}
	return run(dir, options)
}

func (b *backend) setUpLog() {
	options := &slog.HandlerOptions{Level: b.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if b.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

func (b *backend) key(dir *datadir.Dir) ([]byte, error) {
	if b.EncryptionKey == "" {
		return dir.Key()
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(b.EncryptionKey))
	if err != nil {
		return nil, fmt.Errorf("the encryption key is not base64; make one with `openssl rand -base64 32`: %w", err)
	}
	return key, nil
}

func (b *backend) temporalOptions() client.Options {
	options := client.Options{HostPort: b.TemporalAddress, Namespace: b.TemporalNamespace}
	if b.TemporalAPIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(b.TemporalAPIKey)
	}
	if b.TemporalTLS || b.TemporalAPIKey != "" {
		options.ConnectionOptions.TLS = new(tls.Config)
	}
	return options
}
