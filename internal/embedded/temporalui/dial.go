package temporalui

import (
	"context"

	"github.com/temporalio/ui-server/v2/server/rpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
)

// maxReply is the UI server's own limit, which a long history needs.
const maxReply = 64 << 20

// dial connects as the UI server does. Its own dialler takes no API key.
func dial(options Options) (*grpc.ClientConn, error) {
	if options.APIKey == "" {
		return rpc.Dial(options.Address, options.TLS)
	}
	retries := backoff.DefaultConfig
	retries.MaxDelay = rpc.MaxBackoffDelay
	return grpc.NewClient(options.Address,
		grpc.WithTransportCredentials(credentials.NewTLS(options.TLS)),
		grpc.WithPerRPCCredentials(apiKey{options.APIKey, options.Namespace}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: rpc.MaxBackoffDelay}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
	)
}

// apiKey also names the namespace, by which Temporal Cloud routes a request that has no client certificate.
type apiKey struct{ key, namespace string }

func (a apiKey) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + a.key, "temporal-namespace": a.namespace}, nil
}

func (apiKey) RequireTransportSecurity() bool { return true }
