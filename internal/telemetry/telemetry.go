// Package telemetry sets up the process's log and its OpenTelemetry traces.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/version"
)

const flushTimeout = 5 * time.Second

// Flags are the settings of both.
type Flags struct {
	LogLevel     slog.Level `group:"Telemetry" default:"info" help:"debug, info, warn or error."`
	LogFormat    string     `group:"Telemetry" default:"text" enum:"text,json" help:"text or json."`
	OTLPEndpoint string     `group:"Telemetry" name:"otlp-endpoint" placeholder:"URL" help:"Send traces to this OTLP gRPC collector, such as http://localhost:4317."`
}

// Start sets the default logger. It returns a tracer, which is nil without an endpoint, and a function that
// sends the last spans. The standard OTEL_* variables set sampling, headers and resource attributes.
func (f *Flags) Start(ctx context.Context) (_ trace.Tracer, flush func(), err error) {
	slog.SetDefault(f.logger(os.Stderr, f.LogLevel))
	if f.OTLPEndpoint == "" {
		return nil, func() {}, nil
	}
	if netguard.CheckURL(f.OTLPEndpoint) != nil {
		return nil, nil, errors.New("--otlp-endpoint must be an http:// or https:// address, such as http://localhost:4317")
	}
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(f.OTLPEndpoint))
	if err != nil {
		return nil, nil, fmt.Errorf("--otlp-endpoint: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(resource.NewSchemaless(
		attribute.String("service.name", "holdpoint"), attribute.String("service.version", version.Name))))
	return provider.Tracer("holdpoint"), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		_ = provider.Shutdown(ctx)
	}, nil
}
