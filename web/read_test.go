package web

import (
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	commonconfig "github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/storage/remote"
	"github.com/stretchr/testify/require"

	"prism/internal/promapi"
	"prism/internal/promtest"
)

var externalLabels = labels.FromStrings("site", "north", "replica", "1")

// readerOf is Prometheus's own remote-read client, with external labels and no required matchers.
func readerOf(t *testing.T, proxy site, responseType prompb.ReadRequest_ResponseType, headers map[string]string) storage.SampleAndChunkQueryable {
	address, err := url.Parse(proxy.address + "/api/v1/read")
	require.NoError(t, err)
	client, err := remote.NewReadClient("prism", &remote.ClientConfig{
		URL: &commonconfig.URL{URL: address}, Timeout: model.Duration(10 * time.Second), ChunkedReadLimit: 1 << 24, Headers: headers,
		AcceptedResponseTypes: []prompb.ReadRequest_ResponseType{responseType},
	}, commonconfig.WithKeepAlivesDisabled())
	require.NoError(t, err)
	return remote.NewSampleAndChunkQueryableClient(client, externalLabels, nil, true, nil)
}

// withRemote is a store as Prometheus sees it once remote_read is configured.
func withRemote(local storage.Queryable, far *atomic.Value) storage.Queryable {
	return storage.QueryableFunc(func(minMs, maxMs int64) (storage.Querier, error) {
		primary, err := local.Querier(minMs, maxMs)
		if err != nil {
			return nil, err
		}
		secondary, err := far.Load().(storage.Queryable).Querier(minMs, maxMs)
		return storage.NewMergeQuerier([]storage.Querier{primary}, []storage.Querier{secondary}, storage.ChainedSeriesMerge), err
	})
}

func TestAPrometheusReadsForecastsFromThePrismThatReadsFromIt(t *testing.T) {
	for _, responseType := range []prompb.ReadRequest_ResponseType{prompb.ReadRequest_SAMPLES, prompb.ReadRequest_STREAMED_XOR_CHUNKS} {
		t.Run(responseType.String(), func(t *testing.T) {
			var far atomic.Value
			api := promapi.Handler(withRemote(loaded(t, 7).Storage, &far), promapi.Options{ExternalLabels: externalLabels})
			// With one turn, a read that waited behind the read that caused it would never finish.
			proxy := proxyTo(t, api, func(o *Options) { o.MaxConcurrent = 1 })
			far.Store(readerOf(t, proxy, responseType, nil))
			prometheus := site{t, promtest.Serve(t, api).String()}

			for query, want := range map[string]map[string]float64{
				`x{prism="peak", prism_window="1h"}`:                                      {`{__name__="x", pool="a", prism="peak", prism_window="1h"}`: 7},
				`sum by (pool) ({prism="forecast", prism_query="2 * x"} offset -1h)`:      poolA(14),
				`sum by (pool) (count_over_time(x{prism="forecast"}[10m])) >= bool 10`:    poolA(1),
				`sum by (pool) (count_over_time(x{prism="forecast"}[1h:10m] offset -1d))`: poolA(6),
				`x{pool="b", prism="forecast"}`:                                           {},
				`x{colour="red", prism="forecast"}`:                                       {},
				`x * 1`:                                                                   poolA(7),
			} {
				answer := prometheus.query(query)
				require.Equal(t, want, answer.values(t), query)
				require.NotContains(t, answer.body, "warnings")
				require.Equal(t, want, proxy.query(query).values(t), query)
			}
			require.Contains(t, prometheus.query(`x{prism="peak"}`).body, "prism_window is missing")
		})
	}
}

func TestReadsCarryTheirCallersCredentials(t *testing.T) {
	prom := loaded(t, 7)
	proxy := proxyTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Scope-OrgID") != "a" {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		prom.Handler.ServeHTTP(w, r)
	}))
	ask := func(tenant string) response {
		reader := readerOf(t, proxy, prompb.ReadRequest_STREAMED_XOR_CHUNKS, map[string]string{"X-Scope-OrgID": tenant})
		return site{t, promtest.Serve(t, promapi.Handler(reader, promapi.Options{})).String()}.query(`sum by (pool) (x{prism="forecast"})`)
	}
	require.Equal(t, poolA(7), ask("a").values(t))
	ask("b").requireError(t, 422, "execution", "403 Forbidden")
}

func TestMalformedReads(t *testing.T) {
	resp := proxyTo(t, echo).send("POST", "/api/v1/read", "not snappy")
	require.Equal(t, http.StatusBadRequest, resp.status)
	require.Contains(t, resp.body, "no remote-read request")
}
