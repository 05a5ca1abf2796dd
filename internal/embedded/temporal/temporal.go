// Package temporal runs the real Temporal server inside this process, on
// PostgreSQL. It listens on free loopback ports only. Being killed at any
// moment, even while setting up its schemas, costs the next start nothing.
//
// The server takes minutes to compile, so only commands import this package.
package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/temporal"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Namespace is the namespace that Start creates.
const Namespace = "holdpoint"

// retention is how long the history of a finished workflow is kept.
const retention = 30 * 24 * time.Hour

// Server is a running Temporal server.
type Server struct {
	// Address is the frontend's host and port.
	Address string

	server temporal.Server
	logger *logger
	lock   *pgx.Conn
}

// Start runs Temporal in the databases "temporal" and "temporal_visibility" of
// the PostgreSQL at databaseURL, creating and upgrading them as needed, and
// returns once Namespace takes workflows. ctx bounds the start alone.
func Start(ctx context.Context, databaseURL string) (*Server, error) {
	lock, err := lockDatabases(ctx, databaseURL)
	if err != nil {
		return nil, fmt.Errorf("cannot start Temporal: %w", err)
	}
	s := &Server{logger: &logger{}, lock: lock}
	if err := s.start(ctx, databaseURL); err != nil {
		return nil, fmt.Errorf("cannot start Temporal: %w", errors.Join(err, lock.Close(ctx)))
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, databaseURL string) error {
	stores, err := prepareStores(ctx, databaseURL)
	if err != nil {
		return err
	}
	cfg, hosts := serverConfig(stores)
	s.Address = cfg.PublicClient.HostPort
	s.server, err = temporal.NewServer(
		temporal.WithConfig(cfg),
		temporal.ForServices(temporal.DefaultServices),
		// With fixed members there is no ring to join, and no dead member to wait for.
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(dynamicConfig()),
		temporal.WithLogger(s.logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithChainedFrontendGrpcInterceptors(awaitSearchAttributes),
	)
	if err != nil {
		return err
	}
	if err := s.server.Start(); err != nil {
		return err
	}
	if err := s.registerNamespace(ctx); err != nil {
		return errors.Join(err, s.Stop())
	}
	s.logger.serving.Store(true)
	return nil
}

// Stop shuts the server down. Stop workers first, and PostgreSQL afterwards.
func (s *Server) Stop() error {
	s.logger.serving.Store(false)
	return errors.Join(s.server.Stop(), s.lock.Close(context.Background()))
}

func (s *Server) registerNamespace(ctx context.Context) error {
	namespaces, err := client.NewNamespaceClient(client.Options{HostPort: s.Address, Logger: log.NewSdkLogger(s.logger)})
	if err != nil {
		return err
	}
	defer namespaces.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = namespaces.Register(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace:                        Namespace,
		WorkflowExecutionRetentionPeriod: durationpb.New(retention),
	})
	if _, exists := errors.AsType[*serviceerror.NamespaceAlreadyExists](err); exists {
		return nil
	}
	return err
}

// awaitSearchAttributes delays the reply to AddSearchAttributes until each
// service has had time to reload its namespaces, so that the caller can use
// the attributes at once. Temporal's own switch for this would instead read
// the database on every request.
func awaitSearchAttributes(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	reply, err := next(ctx, request)
	if _, adding := request.(*operatorservice.AddSearchAttributesRequest); adding && err == nil {
		time.Sleep(3 * namespaceRefresh)
	}
	return reply, err
}
