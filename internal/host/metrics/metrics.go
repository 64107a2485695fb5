// Package metrics serves the plugin's metrics, and those of Temporal's SDK, to Prometheus.
package metrics

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
)

// prefix marks the plugin's metrics.
const prefix = "rouse_"

// delayBuckets run from a local notice to a channel that was down for an hour, in seconds.
var delayBuckets = []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 3600}

var help = map[string]string{
	"rouse_outcomes":     "Jobs that have ended.",
	"rouse_verdicts":     "First verdicts.",
	"rouse_notices":      "Notices delivered, failed for good, or pending after a first failure.",
	"rouse_notice_delay": "Time from a job's end to the delivery of its result.",
	"rouse_wake_delay":   "Time from a job's end to the sending of its wake.",
}

// ownLabels are those that the plugin sets. The SDK adds others, which differ
// between a workflow and an activity, and would split one series into several.
var ownLabels = attribute.NewAllowKeysFilter("outcome", "class", "channel", "state")

// Registry collects the metrics of one worker.
type Registry struct {
	prometheus *prometheus.Registry
	temporal   client.MetricsHandler
}

// New returns a registry that has the process's own metrics.
func New(logger *slog.Logger) (*Registry, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, fmt.Errorf("set up metrics: %w", err)
	}
	provider := metric.NewMeterProvider(metric.WithReader(exporter), metric.WithView(view), metric.WithExemplarFilter(exemplar.AlwaysOffFilter))
	return &Registry{prometheus: registry, temporal: opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter:                provider.Meter("rouse"),
		UseMonotonicCounters: true,
		OnError:              func(err error) { logger.Warn("a metric was not recorded", "error", err) },
	})}, nil
}

func view(instrument metric.Instrument) (metric.Stream, bool) {
	stream := metric.Stream{Name: instrument.Name, Unit: instrument.Unit, Description: help[instrument.Name]}
	if instrument.Kind == metric.InstrumentKindHistogram {
		stream.Aggregation = metric.AggregationExplicitBucketHistogram{Boundaries: delayBuckets, NoMinMax: true}
	}
	if strings.HasPrefix(instrument.Name, prefix) {
		stream.AttributeFilter = ownLabels
	}
	return stream, true
}

// Gauge adds a metric whose value is read at each scrape.
func (r *Registry) Gauge(name, help string, read func() int) {
	r.prometheus.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, func() float64 { return float64(read()) }))
}

// HTTP answers a scrape.
func (r *Registry) HTTP() http.Handler {
	return promhttp.HandlerFor(r.prometheus, promhttp.HandlerOpts{})
}

// Temporal is the handler for a Temporal client's options.
func (r *Registry) Temporal() client.MetricsHandler { return r.temporal }
