package e2e

import (
	"context"
	"encoding/hex"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"

	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// collector is an OTLP receiver that keeps the names of each trace's spans, and all that it was sent.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans map[string][]string
	text  strings.Builder
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text.WriteString(request.String())
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				trace := hex.EncodeToString(span.GetTraceId())
				c.spans[trace] = append(c.spans[trace], span.GetName())
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func TestTracesReachACollectorAndLogsAreJSON(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	received, server := &collector{spans: map[string][]string{}}, grpc.NewServer()
	otlp.RegisterTraceServiceServer(server, received)
	go server.Serve(listener)
	t.Cleanup(server.Stop)

	s := newSite(t, append(outsideFlags(t, storetest.URL(t)),
		"--otlp-endpoint", "http://"+listener.Addr().String(), "--log-format", "json", "--log-level", "debug")...)
	s.serve()
	bank, agent := s.newBank()
	const trace = "0123456789abcdef0123456789abcdef"
	agent.Header.Set("Traceparent", "00-"+trace+"-0123456789abcdef-01")
	s.approve(agent, hold(t, agent, "bank__pay", payment))
	require.NoError(t, s.Stop(), "which sends the last spans")

	received.mu.Lock()
	defer received.mu.Unlock()
	require.Subset(t, received.spans[trace], []string{"call", "gate workflow", "upstream"})
	require.Contains(t, bank.Calls()[0].Header.Get("Traceparent"), trace)
	require.NotContains(t, received.text.String()+s.Output(), privateText)

	for line := range strings.Lines(s.Output()) {
		require.True(t, jsontext.Value(line).IsValid(), line)
	}
	require.Contains(t, s.Output(), `"msg":"Holdpoint is ready at `)
}
