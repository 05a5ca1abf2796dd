// Package service assembles one running replica of Holdpoint on a PostgreSQL and a Temporal that it is given.
package service

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/client"

	"github.com/holdpoint/holdpoint/apiserver"
	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/doctor"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/sso"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/worker"
)

// Options says what a replica runs on.
type Options struct {
	DatabaseURL   string
	EncryptionKey []byte

	// Temporal needs its HostPort and Namespace.
	Temporal  client.Options
	TaskQueue string

	// Retention has the replica create the schedule that trims old records.
	Retention bool

	// PublicURL is where people reach the portal, without a trailing slash.
	PublicURL      string
	TrustedProxies []string

	// AdminToken is the data directory's token.
	AdminToken string

	// SpoolDir keeps journal events while PostgreSQL cannot.
	SpoolDir string

	// TemporalUI may be nil.
	TemporalUI http.Handler
	Timing     gate.Timing
	Limits     gate.Limits

	// Drain is how long running calls may finish once the replica is told to stop.
	Drain time.Duration

	// WorkerOnly closes the doors, the API and the portal, and leaves what operators watch.
	WorkerOnly bool

	// Tracer may be nil, which turns traces off.
	Tracer trace.Tracer

	Features
}

// Service is one replica.
type Service struct {
	*apiserver.Server
	Temporal client.Client
	Worker   *worker.Worker

	handler http.Handler
	drain   time.Duration

	// loops run beside the worker until the replica stops.
	loops []func(context.Context)

	// recoveries end what was open in a database that has been restored.
	recoveries []func(context.Context) error
	stopping   chan struct{}
}

// New connects, migrates and loads policy. Call Run next, which also releases what New took.
func New(ctx context.Context, o Options) (_ *Service, err error) {
	db, err := store.Open(ctx, o.DatabaseURL, o.EncryptionKey)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			db.Close()
		}
	}()

	s := &Service{drain: o.Drain, stopping: make(chan struct{})}
	o.Temporal.Logger = temporalLog{slog.Default()}
	if s.Temporal, err = client.NewLazyClient(o.Temporal); err != nil {
		return nil, fmt.Errorf("set up the Temporal client: %w", err)
	}
	p := &apiserver.Parts{
		Store: db, Journal: journal.NewWriter(db, o.SpoolDir), Chain: journal.NewChain(db), Catalog: catalog.New(db),
		TemporalUI: o.TemporalUI, TrustedProxies: o.TrustedProxies, Tracer: o.Tracer, Stopping: s.stopping,
	}
	p.Policy = p.Catalog.Snapshots()
	if err := p.Policy.Refresh(ctx); err != nil {
		return nil, err
	}
	p.Manage = manage.New(db, p.Policy, o.senders())
	p.Accounts = account.New(db, p.Policy, p.Journal)
	p.Guard = auth.New(p.Accounts, auth.Options{PublicURL: o.PublicURL, AdminToken: o.AdminToken})
	p.Credentials = credentials.New(db, p.Policy, p.Guard.URL(""))
	p.Gate = gate.New(gate.Options{
		Store: db, Policy: p.Policy, Journal: p.Journal, Credentials: p.Credentials, PublicURL: o.PublicURL,
		Chain: p.Chain, Timing: o.Timing, Limits: o.Limits, Tracer: o.Tracer, Senders: o.senders(),
	})
	if p.Notify, err = notifier(p, &o); err != nil {
		return nil, err
	}
	s.Worker = worker.New(worker.Options{
		Client: s.Temporal, Namespace: o.Temporal.Namespace, TaskQueue: o.TaskQueue, Retention: o.Retention, Store: db, Gate: p.Gate,
	})
	s.loops = append(s.loops, p.Catalog.Run, p.Accounts.Run, p.Chain.Run)
	p.Doctor = &doctor.Doctor{
		Store: db, Policy: p.Policy, Journal: p.Journal, Catalog: p.Catalog, Manage: p.Manage, PublicURL: o.PublicURL, Workers: s.Worker.Pollers,
	}
	if s.Server, err = apiserver.New(p); err != nil {
		return nil, err
	}
	provider, err := sso.New(o.SignIn.OIDC, s.Guard.URL(""), s.Accounts, db)
	if err != nil {
		return nil, err
	}
	s.MountSignIn(provider)
	s.addNotifications()
	s.addRuns(o.PublicURL)
	s.addTurns()
	if s.handler = s.Router; o.WorkerOnly {
		s.handler = s.OperationsOnly()
	}
	return s, s.recoverDatabase(ctx)
}
