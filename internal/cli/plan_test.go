package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"

	"prism/cache"
	"prism/forecaster"
	"prism/internal/plan"
	"prism/internal/promapi"
	"prism/internal/promtest"
	"prism/internal/upstream"
	"prism/promql"
	"prism/remote"
	"prism/web"
)

func TestAFileAnExpressionAndTheEndpointGiveOnePlan(t *testing.T) {
	const endMs, everyMs = 20_000 * dayMs, 5 * minuteMs
	// The pools peak half a day apart, so their sum is level.
	wave := func(sign float64) func(int64) float64 {
		return func(timeMs int64) float64 {
			return 50 + sign*math.Round(30*math.Sin(2*math.Pi*float64(timeMs%dayMs)/dayMs))
		}
	}
	prom, file := promtest.New(t, promapi.Options{}), &strings.Builder{}
	file.WriteString("time,pool,used,total\n")
	for pool, c := range map[string]struct{ sign, total float64 }{"a": {1, 60}, "b": {-1, 96}} {
		prom.Add(labels.FromStrings("__name__", "used", "pool", pool), endMs-20*dayMs, endMs, everyMs, func(timeMs int64) float64 {
			fmt.Fprintf(file, "%d,%s,%g,%g\n", timeMs, pool, wave(c.sign)(timeMs), c.total)
			return wave(c.sign)(timeMs)
		})
		prom.AddSample(labels.FromStrings("__name__", "total", "pool", pool), endMs, c.total)
	}
	prom.AddSample(labels.FromStrings("__name__", "total", "pool", "unused"), endMs, 1000)
	address := promtest.Serve(t, prom.Handler)
	client, err := remote.New(remote.Options{URL: address})
	require.NoError(t, err)

	terms := map[string]*string{"capacity": new("total"), "price": new("2"), "reserved-price": new("60%")}
	printed := func(in Input) string {
		var stdout, stderr strings.Builder
		in.Horizon, in.Model, in.Zone, in.Origin = 14*24*time.Hour, forecaster.Shipped(), time.UTC, fmt.Sprint(endMs)
		err := (&Plan{Input: &in, Output: &Output{Format: "json"}, Values: terms}).Run(t.Context(), Console{strings.NewReader(file.String()), &stdout, &stderr})
		require.NoError(t, err, stderr.String())
		return stdout.String()
	}
	ofFile := printed(Input{Source: "-"})
	require.JSONEq(t, ofFile, printed(Input{Source: "used", Upstream: client}))

	newServer := func(maxSamples int) http.Handler {
		return web.New(web.Options{
			Engine: promql.NewEngine(promql.Options{Source: cache.Uncached(client), Limits: promql.Limits{MaxSamples: maxSamples}}), Live: client,
			Upstream: upstream.Connection{URL: address, Transport: http.DefaultTransport},
		})
	}
	server := newServer(0)
	get := func(form url.Values) (int, string) {
		form.Set("query", cmp.Or(form.Get("query"), "used"))
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, fmt.Sprintf("/prism/api/v1/plan?time=%d&%s", endMs/1000, form.Encode()), nil))
		return reply.Code, reply.Body.String()
	}
	status, body := get(url.Values{"horizon": {"14d"}, "capacity": {"total"}, "plan.price": {"2"}, "reserved-price": {"60%"}})
	require.Equal(t, http.StatusOK, status, body)
	var envelope struct{ Data json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(body), &envelope))
	require.JSONEq(t, ofFile, string(envelope.Data))

	var result struct {
		Series []plan.Plan
		Sum    plan.Plan
	}
	require.NoError(t, json.Unmarshal([]byte(ofFile), &result))
	require.NotNil(t, result.Series[0].Capacity.Expected, "60 GPUs do not hold a daily 80")
	require.InDelta(t, 20, *result.Series[0].Whole.ToAdd, 2)
	require.Nil(t, result.Series[1].Capacity.Expected)
	require.InDelta(t, 156, result.Sum.Capacity.GPUs, 0)
	require.InDelta(t, 100, result.Sum.Whole.Peak.Value, 1, "peaks do not add")
	require.InEpsilon(t, 100*1.2*14*24, result.Sum.Purchase.Bill.Value, 0.01)

	for problem, form := range map[string]url.Values{
		"growth: ":            {"growth": {"fast"}},
		"capacity: ":          {"capacity": {"absent_metric"}},
		"horizon: ":           {"horizon": {"2y"}},
		"--query.max-depth":   {"capacity": {strings.Repeat("(", 1000) + "total"}},
		`parameter \"limit\"`: {"limit": {"0"}},
	} {
		status, body := get(form)
		require.GreaterOrEqual(t, status, http.StatusBadRequest, body)
		require.Contains(t, body, problem)
	}

	// Each series of a week's plan is read every five minutes, and its peak at every step of its history.
	server = newServer(50_000)
	status, body = get(url.Values{"horizon": {"12h"}})
	require.Equal(t, http.StatusOK, status, body)
	for _, c := range []struct{ query, horizon, problem string }{
		{"used", "7d", "--query.max-samples"}, {"used[1h:1s]", "12h", "--query.max-samples"}, {"used[1h:1s]", "90d", "steps of 1s"},
	} {
		status, body := get(url.Values{"query": {c.query}, "horizon": {c.horizon}})
		require.GreaterOrEqual(t, status, http.StatusBadRequest, body)
		require.Contains(t, body, c.problem)
	}
}
