package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/agora/agora/pkg/agora"
)

var (
	storeUp     = describe("agora_store_up", "1 if this server can read and write its database, else 0.")
	dispatches  = describe("agora_dispatches", "Unfinished dispatches in the store.", "status")
	dispatchAge = describe("agora_oldest_pending_dispatch_age_seconds", "Age of the oldest pending dispatch, or 0 if there is none.")
	deliveries  = describe("agora_deliveries", "Undelivered messages in the outbox.", "status")
	deliveryAge = describe("agora_oldest_pending_delivery_age_seconds", "Age of the oldest pending delivery, or 0 if there is none.")
	nodes       = describe("agora_nodes", "Nodes that the store knows.", "presence")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// storeCollector reports the state of the whole store.
type storeCollector Sources

// Describe sends nothing, since the series depend on whether the store answers.
func (storeCollector) Describe(chan<- *prometheus.Desc) {}

func (c storeCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if c.Ready() == nil {
		gauge(storeUp, 1)
	} else {
		gauge(storeUp, 0)
	}
	s, err := c.Stats()
	if err != nil {
		return // unknown is not zero
	}
	age := func(since agora.Time) float64 {
		if since == 0 {
			return 0
		}
		return max(s.Now.Sub(since), 0).Seconds()
	}
	gauge(dispatches, float64(s.DispatchesPending), string(agora.Pending))
	gauge(dispatches, float64(s.DispatchesClaimed), string(agora.Claimed))
	gauge(dispatchAge, age(s.OldestPendingAt))
	gauge(deliveries, float64(s.DeliveriesPending), string(agora.DeliveryPending))
	gauge(deliveries, float64(s.DeliveriesClaimed), string(agora.DeliveryClaimed))
	gauge(deliveries, float64(s.DeliveriesFailed), string(agora.DeliveryFailed))
	gauge(deliveryAge, age(s.OldestDeliveryAt))
	gauge(nodes, float64(s.NodesOnline), string(agora.Online))
	gauge(nodes, float64(s.NodesStale), string(agora.Stale))
}

// ServeStoreDown answers a scrape with agora_store_up 0 and nothing else.
func ServeStoreDown(w http.ResponseWriter, r *http.Request) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		out <- prometheus.MustNewConstMetric(storeUp, prometheus.GaugeValue, 0)
	}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
