//go:build integration

package main

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang/snappy"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"prism/internal/promtest"
)

// Each tenant has x{pool="a"} at a value of its own, and series whose owner label is its name.
var tenantValues = map[string]float64{"alpha": 7, "bravo": 8}

// gateway routes by bearer token, and must find the tenant's header beside it.
type gateway struct {
	tenants map[string]http.Handler
	revoked sync.Map
}

func startGateway(t *testing.T) (*gateway, string) {
	g, nowMs := &gateway{tenants: map[string]http.Handler{}}, time.Now().UnixMilli()
	for name, value := range tenantValues {
		prom := constantUpstream(t, value)
		prom.Add(labels.FromStrings("__name__", "y", "owner", name), nowMs-86_400_000, nowMs, 60_000, func(int64) float64 { return 1 })
		prom.Add(labels.FromStrings("__name__", "DCGM_FI_DEV_GPU_UTIL", "job", "train", "modelName", name),
			nowMs-3_600_000, nowMs, 60_000, func(int64) float64 { return 90 })
		g.tenants[name] = withRuleLists(prom.Handler)
	}
	return g, promtest.Serve(t, g).String()
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	tenant, _, _ := strings.Cut(token, "-")
	if _, revoked := g.revoked.Load(token); revoked || g.tenants[tenant] == nil || r.Header.Get("X-Scope-OrgID") != tenant {
		http.Error(w, "refused", http.StatusUnauthorized)
		return
	}
	g.tenants[tenant].ServeHTTP(w, r)
}

// way asks for data as a caller, and returns the status and the body.
type way func(e endpoint, token, tenant string) string

func getting(path, query string) way {
	return func(e endpoint, token, tenant string) string {
		return e.ask(http.MethodGet, path+url.QueryEscape(query), "Authorization", "Bearer "+token, "X-Scope-OrgID", tenant)
	}
}

func readingRemotely(e endpoint, token, tenant string) string {
	nowMs := time.Now().UnixMilli()
	message, err := (&prompb.ReadRequest{
		AcceptedResponseTypes: []prompb.ReadRequest_ResponseType{prompb.ReadRequest_STREAMED_XOR_CHUNKS},
		Queries: []*prompb.Query{{StartTimestampMs: nowMs, EndTimestampMs: nowMs, Matchers: []*prompb.LabelMatcher{
			{Name: "__name__", Value: "y"}, {Name: "prism", Value: "peak"}, {Name: "prism_window", Value: "1h"},
		}}},
	}).Marshal()
	require.NoError(e.t, err)
	req, err := http.NewRequest(http.MethodPost, e.url+"/api/v1/read", strings.NewReader(string(snappy.Encode(nil, message))))
	require.NoError(e.t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "X-Scope-Orgid": {tenant}}
	resp, err := e.client.Do(req)
	require.NoError(e.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(e.t, err)
	return resp.Status + " " + string(body)
}

func TestNothingCrossesBetweenTenants(t *testing.T) {
	gate, upstream := startGateway(t)
	valkey := promtest.StartValkey(t, promtest.FreeAddress(t))
	keys := redis.NewClient(&redis.Options{Addr: valkey.Address})
	defer keys.Close()
	shared := []string{"--upstream.url=" + upstream, "--cache.valkey-url=valkey://" + valkey.Address}
	first, second := startServe(t, shared...), startServe(t, shared...)

	const query = "/api/v1/query?query="
	ways := map[string]way{
		"selector":      getting(query, `prism_peak(y, 1h)`),
		"expression":    getting(query, `prism_peak(max by (owner) (y), 1h)`),
		"beside a call": getting(query, `y or prism_peak(none, 1h)`),
		"explain":       getting("/prism/api/v1/explain?query=", `y`),
		"backtest":      getting("/prism/api/v1/backtest?horizon=1h&query=", `y`),
		// Its error names the model of GPU that the caller's series report.
		"calibration": getting("/prism/api/v1/recommend?workload=resnet50&calibrate.throughput-query=y&calibrate.dcgm=", `{job="train"}`),
		"remote read": readingRemotely,
	}
	requireApart := func(prism servingPrism) {
		for name, ask := range ways {
			for tenant, other := range map[string]string{"alpha": "bravo", "bravo": "alpha"} {
				reply := ask(prism.endpoint, tenant+"-user", tenant)
				require.Contains(t, reply, tenant, name)
				require.NotContains(t, reply, other, name)
			}
		}
		require.Contains(t, getting(query, `prism_peak(x, 1h)`)(prism.endpoint, "alpha-user", "alpha"), `"7"]`)
		require.Contains(t, getting(query, `prism_peak(x, 1h)`)(prism.endpoint, "bravo-user", "bravo"), `"8"]`)
	}
	requireApart(first)
	requireApart(first)
	require.Eventually(t, func() bool { return keys.DBSize(t.Context()).Val() >= 16 }, 10*time.Second, 5*time.Millisecond)
	requireApart(second)
	require.NotContains(t, second.ask("GET", "/prism/metrics"), `prism_cache_requests_total{result="valkey"} 0`)

	gate.revoked.Store("alpha-user", true)
	ways["status"] = getting("/prism/api/v1/status", "")
	for _, prism := range []servingPrism{first, second, startServe(t, shared...)} {
		for name, ask := range ways {
			for _, token := range []string{"alpha-user", "bravo-user", "guess", ""} {
				reply := ask(prism.endpoint, token, "alpha")
				require.Regexp(t, "^401 ", reply, name)
				require.NotContains(t, reply, "alpha", name)
			}
			require.NotRegexp(t, "^401 ", ask(prism.endpoint, "bravo-user", "bravo"), name)
		}
		require.NotRegexp(t, "alpha|bravo", prism.ask("GET", "/prism/metrics")+prism.log())
	}
	require.NotRegexp(t, "alpha|bravo", strings.Join(keys.Keys(t.Context(), "*").Val(), " "))
}

func TestPrismsWithTheirOwnCredentialsShareAValkeyAndNoData(t *testing.T) {
	_, upstream := startGateway(t)
	valkey := promtest.StartValkey(t, promtest.FreeAddress(t))
	keys := redis.NewClient(&redis.Options{Addr: valkey.Address})
	defer keys.Close()
	for tenant := range tenantValues {
		config := tempFileWith(t, "{authorization: {credentials: "+tenant+"-prism}, http_headers: {X-Scope-OrgID: {values: ["+tenant+"]}}}")
		prism := startServe(t, "--upstream.url="+upstream, "--upstream.config.file="+config, "--cache.valkey-url=valkey://"+valkey.Address)
		// A tail alone would not tell the tenants apart, since their labels are equal.
		require.Contains(t, prism.query(`prism_peak(x, 1h)`), `"pool":"a"`)
		require.Contains(t, prism.ask("GET", "/prism/metrics"), `prism_cache_requests_total{result="valkey"} 0`)
		require.Eventually(t, func() bool { return keys.DBSize(t.Context()).Val() >= 2 }, 10*time.Second, 5*time.Millisecond)
	}
}
