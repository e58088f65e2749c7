// Package promtest gives tests real upstreams: Prometheus 3 in process, and installed programs.
package promtest

import (
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/util/teststorage"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
)

// Stale is the value of a stale marker.
var Stale = math.Float64frombits(value.StaleNaN)

// Prometheus is a real Prometheus 3 API over a real TSDB. It stops when its test ends.
type Prometheus struct {
	URL     string
	Storage *teststorage.TestStorage
	// Handler is what serves URL, for tests that put something in front of it with [Serve].
	Handler http.Handler

	t testing.TB
}

// New starts an empty Prometheus that takes samples of any age, in any order.
func New(t testing.TB, opts promapi.Options) *Prometheus {
	const century = int64(100 * 365 * 24 * time.Hour / time.Millisecond)
	storage := teststorage.New(t, func(db *tsdb.Options) {
		db.MinBlockDuration, db.MaxBlockDuration, db.OutOfOrderTimeWindow = century, century, century
		db.WALSegmentSize = -1
		db.StripeSize = 256
		db.EnableExemplarStorage = false
	})
	handler := promapi.Handler(storage, opts)
	return &Prometheus{URL: Serve(t, handler).String(), Storage: storage, Handler: handler, t: t}
}

// Add stores a sample at fromMs, fromMs+everyMs, ... up to and including toMs.
func (p *Prometheus) Add(lset labels.Labels, fromMs, toMs, everyMs int64, valueAt func(timeMs int64) float64) {
	p.t.Helper()
	appender := p.Storage.Appender(p.t.Context())
	for timeMs := fromMs; timeMs <= toMs; timeMs += everyMs {
		if _, err := appender.Append(0, lset, timeMs, valueAt(timeMs)); err != nil {
			require.NoError(p.t, err, "appending to %s at %d", lset, timeMs)
		}
	}
	require.NoError(p.t, appender.Commit())
}

// AddSample stores one sample.
func (p *Prometheus) AddSample(lset labels.Labels, timeMs int64, v float64) {
	p.t.Helper()
	p.Add(lset, timeMs, timeMs, 1, func(int64) float64 { return v })
}

// Serve serves a handler on a free port until the test ends.
func Serve(t testing.TB, handler http.Handler) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	return address
}
