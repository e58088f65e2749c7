package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// probeTimeout keeps the status page from waiting on a stuck upstream as long as a query would.
const probeTimeout = 10 * time.Second

// Setup is what the UI says about a server, beyond the rest of its Options.
type Setup struct {
	// Synthetic is set if the upstream is the demo's cluster.
	Synthetic bool
	// SharedCache is set if replicas share histories.
	SharedCache bool
	// HistoryMethod asks the upstream, as the context's caller, and names how raw samples are read.
	HistoryMethod func(context.Context) (string, error)
}

type status struct {
	Upstream upstreamStatus `json:"upstream"`
	Cache    cacheStatus    `json:"cache"`
	Ruler    bool           `json:"ruler"`
}

type upstreamStatus struct {
	URL string `json:"url"`
	// Either Error is set, or History and Seconds.
	Error   string  `json:"error,omitempty"`
	History string  `json:"history,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

type cacheStatus struct {
	Shared     bool    `json:"shared"`
	Bytes      float64 `json:"bytes"`
	MaxBytes   float64 `json:"max_bytes"`
	Entries    float64 `json:"entries"`
	Hits       float64 `json:"hits"`
	SharedHits float64 `json:"shared_hits"`
	Misses     float64 `json:"misses"`
	Evictions  float64 `json:"evictions"`
}

// status refuses a caller whom the upstream refuses. Any other failure of the upstream is its news.
func (s *server) status(r *http.Request) (reply, error) {
	ctx, leave, err := s.admit(s.onBehalfOf(r).Context(), &params{form: r.Form})
	if err != nil {
		return reply{}, err
	}
	defer leave()

	upstream, err := s.probeUpstream(ctx)
	if err != nil {
		if code, _ := classify(err); code == http.StatusUnauthorized || code == http.StatusForbidden {
			return reply{}, err
		}
		upstream.Error = err.Error()
	}
	cache, err := s.cacheStatus()
	return reply{data: status{Upstream: upstream, Cache: cache, Ruler: s.Ruler != nil}}, err
}

func (s *server) probeUpstream(ctx context.Context) (upstreamStatus, error) {
	// The user and the parameters of an address may be credentials.
	address := url.URL{Scheme: s.Upstream.URL.Scheme, Host: s.Upstream.URL.Host, Path: s.Upstream.URL.Path}
	upstream := upstreamStatus{URL: address.String()}
	if s.Setup.HistoryMethod == nil {
		return upstream, nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	started := time.Now()
	method, err := s.Setup.HistoryMethod(ctx)
	if err == nil {
		upstream.History, upstream.Seconds = method, time.Since(started).Seconds()
	}
	return upstream, err
}

// cacheStatus reads the cache's metrics, so the page shows no more than /prism/metrics does.
func (s *server) cacheStatus() (cacheStatus, error) {
	families, err := s.Registry.Gather()
	if err != nil {
		return cacheStatus{}, fmt.Errorf("reading prism's own metrics: %w", err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			key := family.GetName()
			for _, label := range metric.GetLabel() {
				key += "/" + label.GetValue()
			}
			values[key] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return cacheStatus{
		Shared:     s.Setup.SharedCache,
		Bytes:      values["prism_cache_size_bytes"],
		MaxBytes:   values["prism_cache_max_size_bytes"],
		Entries:    values["prism_cache_entries"],
		Hits:       values["prism_cache_requests_total/hit"],
		SharedHits: values["prism_cache_requests_total/valkey"],
		Misses:     values["prism_cache_requests_total/miss"],
		Evictions:  values["prism_cache_evictions_total"],
	}, nil
}
