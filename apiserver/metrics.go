package apiserver

import (
	"context"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/internal/version"
)

var (
	buildInfo         = prometheus.NewDesc("holdpoint_build_info", "Always 1. The label names the build that this replica runs.", nil, prometheus.Labels{"version": version.Name})
	journalFailing    = prometheus.NewDesc("holdpoint_journal_failing_seconds", "How long this replica has been unable to write the journal.", nil, nil)
	policyUnconfirmed = prometheus.NewDesc("holdpoint_policy_unconfirmed_seconds", "How long ago this replica last confirmed its policy.", nil, nil)
	pendingGates      = prometheus.NewDesc("holdpoint_pending_gates", "Gates waiting for a person, across the deployment.", nil, nil)
	unknownCalls      = prometheus.NewDesc("holdpoint_unknown_calls", "Calls that an admin has yet to settle, across the deployment.", nil, nil)
	outboxEntries     = prometheus.NewDesc("holdpoint_outbox_entries", "What Temporal has yet to be told, across the deployment.", nil, nil)
)

// mountMetrics serves Prometheus metrics. They are counts without names, so they take no credential.
func (s *Server) mountMetrics() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Gate.Collectors()...)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{s.Parts})
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 2})
	s.Router.GET("/metrics", s.Guard.Require(auth.Public), gin.WrapH(handler))
}

// gauges are read at each scrape. Those that need PostgreSQL are left out while it is down.
type gauges struct{ *Parts }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	gauge(buildInfo, 1)
	gauge(journalFailing, g.Journal.FailingFor().Seconds())
	var unconfirmed float64
	for _, w := range g.Policy.Workspaces() {
		unconfirmed = max(unconfirmed, w.Unconfirmed().Seconds())
	}
	gauge(policyUnconfirmed, unconfirmed)

	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	if backlog, err := g.Store.Backlog(ctx); err == nil {
		gauge(pendingGates, float64(backlog.PendingGates))
		gauge(unknownCalls, float64(backlog.UnknownCalls))
		gauge(outboxEntries, float64(backlog.Outbox))
	}
}
