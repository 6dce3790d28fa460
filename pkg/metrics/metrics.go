// Package metrics shows a server to Prometheus. Every label has a fixed set of
// values, so a scrape names no caller, node or piece of work.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/agora/agora/pkg/agora"
)

// Sources are what is read at each scrape.
type Sources struct {
	// Ready returns nil if the store can be read and written.
	Ready       func() error
	Stats       func() (agora.Stats, error)
	Connections func() int
}

// Limit names a bound on load.
type Limit string

// The values of [Limit].
const (
	Connections Limit = "connections"
	Streams     Limit = "streams"
	Bytes       Limit = "bytes"
)

// Metrics counts what one server does, and serves a scrape as an [http.Handler].
// Counting takes no lock and allocates nothing.
type Metrics struct {
	http.Handler

	claimLatency                         prometheus.Histogram
	finished                             map[agora.Status]prometheus.Counter
	shed                                 map[Limit]prometheus.Counter
	expiredDispatches, expiredDeliveries prometheus.Counter
}

// New returns metrics with a registry of their own.
func New(sources Sources) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(storeCollector(sources), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "agora_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": agora.Version()},
	}).Set(1)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "agora_open_connections", Help: "Connections that this server has open."},
		func() float64 { return float64(sources.Connections()) })
	expired := counters(with, "agora_leases_expired_total", "Leases that this server took back.", "kind", "dispatch", "delivery")
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		claimLatency: with.NewHistogram(prometheus.HistogramOpts{
			Name: "agora_claim_latency_seconds", Help: "How long a dispatch was pending before a claim through this server.",
			// A free node takes milliseconds, and a full or absent one may take hours.
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 60, 300, 900, 3600, 4 * 3600},
		}),
		finished: counters(with, "agora_dispatches_finished_total", "Dispatches that ended through this server.",
			"status", agora.Completed, agora.Failed, agora.Cancelled),
		shed: counters(with, "agora_requests_shed_total", "Requests that this server refused for load.",
			"limit", Connections, Streams, Bytes),
		expiredDispatches: expired["dispatch"], expiredDeliveries: expired["delivery"],
	}
}

// counters makes each series at once, so that a rate sees its first increase.
func counters[T ~string](with promauto.Factory, name, help, label string, values ...T) map[T]prometheus.Counter {
	vector := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	byValue := map[T]prometheus.Counter{}
	for _, value := range values {
		byValue[value] = vector.WithLabelValues(string(value))
	}
	return byValue
}

// Claimed counts an attempt, and how long its dispatch had been pending.
func (m *Metrics) Claimed(waited time.Duration) { m.claimLatency.Observe(max(waited, 0).Seconds()) }

// Finished counts a dispatch that reached this terminal status.
func (m *Metrics) Finished(status agora.Status) { m.finished[status].Inc() }

// Expired counts the leases that a sweep took back.
func (m *Metrics) Expired(dispatches, deliveries int) {
	m.expiredDispatches.Add(float64(dispatches))
	m.expiredDeliveries.Add(float64(deliveries))
}

// Shed counts a request that was refused at a limit.
func (m *Metrics) Shed(limit Limit) { m.shed[limit].Inc() }
