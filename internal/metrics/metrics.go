// Package metrics serves the plugin's metrics to Prometheus.
package metrics

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/client"
)

// prefix marks the plugin's metrics. The SDK's own are left out, and cost nothing.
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

// Registry collects the metrics of one worker.
type Registry struct {
	prometheus *prometheus.Registry

	mu       sync.Mutex
	counters map[string]*prometheus.CounterVec
	timers   map[string]*prometheus.HistogramVec
}

// New returns a registry that has the process's own metrics.
func New() *Registry {
	r := &Registry{prometheus: prometheus.NewRegistry(), counters: map[string]*prometheus.CounterVec{}, timers: map[string]*prometheus.HistogramVec{}}
	r.prometheus.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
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
func (r *Registry) Temporal() client.MetricsHandler { return handler{registry: r} }

// handler keeps only the tags that the plugin sets, so that each metric has one set of labels.
type handler struct {
	registry *Registry
	labels   prometheus.Labels
}

var ownTags = []string{"outcome", "class", "channel", "state"}

func (h handler) WithTags(tags map[string]string) client.MetricsHandler {
	for _, name := range ownTags {
		if value, ok := tags[name]; ok {
			labels := prometheus.Labels{name: value}
			maps.Copy(labels, h.labels)
			h.labels = labels
		}
	}
	return h
}

func (h handler) Counter(name string) client.MetricsCounter {
	if !strings.HasPrefix(name, prefix) {
		return client.MetricsNopHandler.Counter(name)
	}
	vector := register(h, h.registry.counters, name, func(labels []string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name + "_total", Help: help[name]}, labels)
	})
	return counter{vector.With(h.labels)}
}

func (h handler) Timer(name string) client.MetricsTimer {
	if !strings.HasPrefix(name, prefix) {
		return client.MetricsNopHandler.Timer(name)
	}
	vector := register(h, h.registry.timers, name, func(labels []string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name + "_seconds", Help: help[name], Buckets: delayBuckets}, labels)
	})
	return timer{vector.With(h.labels)}
}

func (handler) Gauge(name string) client.MetricsGauge { return client.MetricsNopHandler.Gauge(name) }

func register[V prometheus.Collector](h handler, known map[string]V, name string, create func(labels []string) V) V {
	h.registry.mu.Lock()
	defer h.registry.mu.Unlock()
	vector, ok := known[name]
	if !ok {
		vector = create(slices.Sorted(maps.Keys(h.labels)))
		h.registry.prometheus.MustRegister(vector)
		known[name] = vector
	}
	return vector
}

type counter struct{ prometheus.Counter }

func (c counter) Inc(n int64) { c.Add(float64(n)) }

type timer struct{ prometheus.Observer }

func (t timer) Record(d time.Duration) { t.Observe(d.Seconds()) }
