package remote

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	bytes    *prometheus.CounterVec
	samples  prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "prism_upstream_requests_total",
			Help: "Requests that prism made to the upstream to answer forecasts.",
		}, []string{"endpoint", "outcome"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "prism_upstream_request_duration_seconds",
			Help:    "Time from sending a request to the upstream until its reply was decoded.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"endpoint"}),
		bytes: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "prism_upstream_response_bytes_total",
			Help: "Bytes read from the upstream's replies.",
		}, []string{"endpoint"}),
		samples: factory.NewCounter(prometheus.CounterOpts{
			Name: "prism_upstream_samples_total",
			Help: "Samples read from the upstream.",
		}),
	}
}

func (m *metrics) observe(endpoint string, start time.Time, bytes int64, err error) {
	outcome := "success"
	if errors.Is(err, context.Canceled) {
		outcome = "canceled"
	} else if err != nil {
		outcome = "error"
	}
	m.requests.WithLabelValues(endpoint, outcome).Inc()
	m.duration.WithLabelValues(endpoint).Observe(time.Since(start).Seconds())
	m.bytes.WithLabelValues(endpoint).Add(float64(bytes))
}
