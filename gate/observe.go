package gate

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// metrics have only Holdpoint's own words as labels: no name that a user chose, and no value.
type metrics struct {
	decisions *prometheus.CounterVec
	ends      *prometheus.CounterVec
	sends     *prometheus.HistogramVec
	waits     *prometheus.HistogramVec
}

func newMetrics() metrics {
	return metrics{
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_calls_total", Help: "Calls, by how their first admission left them. Those that were not taken have the status refused.",
		}, []string{"door", "status", "reason"}),
		ends: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_stored_calls_ended_total", Help: "Held and keyed calls, by how they ended.",
		}, []string{"status", "reason"}),
		sends: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "holdpoint_upstream_seconds", Help: "How long sources took to answer.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"status"}),
		waits: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "holdpoint_gate_seconds", Help: "How long gates were open.",
			Buckets: prometheus.ExponentialBuckets(1, 4, 10),
		}, []string{"kind", "status"}),
	}
}

// count counts a call by what its caller is first told.
func (m metrics) count(door policy.Door, call *Call, err error) {
	status, reason := "refused", "internal"
	if err == nil {
		status, reason = string(call.Status), call.Reason
	} else if cause, ok := errors.AsType[*fault.Error](err); ok {
		reason = cause.Code
	}
	m.decisions.WithLabelValues(string(door), status, reason).Inc()
}

// Collectors returns the gate's Prometheus metrics.
func (s *Service) Collectors() []prometheus.Collector {
	return []prometheus.Collector{s.metrics.decisions, s.metrics.ends, s.metrics.sends, s.metrics.waits}
}

// span starts a span about the admission's call. Without a tracer it costs nothing and changes nothing.
func (s *Service) span(ctx context.Context, name string, a *admission, options ...trace.SpanStartOption) (context.Context, func(status store.CallStatus)) {
	if s.tracer == nil {
		return ctx, func(store.CallStatus) {}
	}
	ctx, span := s.tracer.Start(ctx, name, options...)
	return ctx, func(status store.CallStatus) {
		row := &a.row
		span.SetAttributes(
			attribute.String("holdpoint.call_id", row.ID), attribute.String("holdpoint.approval_id", row.GateID),
			attribute.String("holdpoint.workspace", row.Workspace), attribute.String("holdpoint.agent", row.Agent),
			attribute.String("holdpoint.source", row.Source), attribute.String("holdpoint.tool", row.Tool),
			attribute.String("holdpoint.reason", string(a.decision.Reason)), attribute.String("holdpoint.status", string(status)),
		)
		if status == store.CallUnknown || status == store.CallFailed {
			span.SetStatus(codes.Error, string(status))
		}
		span.End()
	}
}

const traceParent = "traceparent"

// traceOf returns what lets a held call's later spans join the trace in ctx, or nothing.
func (s *Service) traceOf(ctx context.Context) string {
	if s.tracer == nil {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceParent]
}

// resumeTrace starts the span of a gate's workflow, under the request that opened the gate and from when it did.
func (s *Service) resumeTrace(ctx context.Context, a *admission, opened time.Time) (context.Context, func(store.CallStatus)) {
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceParent: a.request.Trace})
	return s.span(ctx, "gate workflow", a, trace.WithTimestamp(opened))
}
