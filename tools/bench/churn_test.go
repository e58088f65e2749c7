//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"prism/internal/promtest"
)

const (
	fleetSum    = "sum(x)"
	fleetNested = "sum by (cluster) (max by (cluster, UUID) (x))"
	fleetByGPU  = "max by (UUID) (x)"
)

// fleetNowMs lies between two minutes, as the present does, and leaves time for some refreshes.
var fleetNowMs = fleetEndMs - 3*hour + 23_000

func inAnHour(expr string) string {
	return instant(fmt.Sprintf("prism_forecast(%s, 1h)", expr), fleetNowMs)
}

func TestChurnAggregations(t *testing.T) {
	for _, c := range []struct {
		expr   string
		series int
	}{{fleetSum, 1}, {fleetNested, fleetClusters}} {
		upstream := startFleet(t)
		var ours, theirs []time.Duration
		for range 3 {
			prism := startPrism(t, upstream)
			ours = append(ours, timed(t, prism, inAnHour(c.expr), c.series))
			prism.Kill()
		}
		// These come last, as they leave gigabytes of garbage that slow whatever follows.
		for range 3 {
			theirs = append(theirs, timed(t, upstream, ranged(c.expr, fleetEndMs-fleetDays*day, fleetNowMs, 5*minute), c.series))
		}
		t.Logf("%s: %v, and %v for the range query", c.expr, ours, theirs)
		upstream.Kill()
		reportSpeedup("The fleet, cold: `prism_forecast("+c.expr+", 1h)`", median(ours), "its range query at 5m", median(theirs), 4)
	}
}

func TestChurnUpstreamMemory(t *testing.T) {
	const mostBytes = 500e6
	for _, mode := range []string{"remote-read", "query"} {
		for _, c := range []struct {
			expr   string
			series int
		}{{"x", fleetGPUs(t)}, {fleetSum, 1}, {fleetByGPU, fleetGPUs(t)}} {
			upstream := startFleet(t)
			prism := startPrism(t, upstream, "--upstream.history="+mode, "--query.timeout=10m", "--cache.fill-timeout=10m")
			memory, cpu := peakResident(t, upstream), cpuTime(t, upstream)
			took := timed(t, prism, inAnHour(c.expr), c.series)
			memory, cpu = peakResident(t, upstream)-memory, cpuTime(t, upstream)-cpu
			report(fmt.Sprintf("The upstream's peak memory rises by: `%s`, cold, by %s", c.expr, mode), fmt.Sprintf("%d MB", memory/1e6),
				"", fmt.Sprintf("%s of its CPU, in %s", shown(cpu), shown(took)), "≤ 500 MB", memory <= mostBytes)
			prism.Kill()
			upstream.Kill()
		}
	}
}

func TestChurnPanel(t *testing.T) {
	const stepMs, refreshes = 10 * minute, 5
	upstream := startFleet(t)
	prism := startPrism(t, upstream)
	cost := func(server *promtest.Program, expr string, nowMs int64) time.Duration {
		before := cpuTime(t, upstream)
		timed(t, server, ranged(expr, (nowMs-7*day)/stepMs*stepMs, nowMs+6*hour, stepMs), 1)
		return cpuTime(t, upstream) - before
	}
	// The data ends before now, so @ stands in for it.
	refresh := func(turn int64) time.Duration {
		nowMs := fleetNowMs + turn*minute
		return cost(prism, fmt.Sprintf("prism_forecast(%s[28d:] @ %d)", fleetSum, nowMs/1000), nowMs)
	}
	refresh(0)
	filled := time.Now()
	var ours, theirs []time.Duration
	for turn := range int64(refreshes) {
		ours = append(ours, refresh(turn+1))
	}
	for turn := range int64(refreshes) {
		theirs = append(theirs, cost(upstream, fleetSum, fleetNowMs+turn*minute))
	}
	// Of refreshes a minute apart, every second one also checks the past.
	time.Sleep(time.Until(filled.Add(2 * time.Minute)))
	checking := refresh(refreshes + 1)
	t.Logf("a refresh costs the upstream %s, or %s with a check of the past", mean(ours), checking)
	require.Equal(t, 1.0, prism.Metric(t, "prism_cache_requests_total", "miss"))
	reportSlowdown("The upstream's CPU for a 7-day panel of `prism_forecast(sum(x))`, refreshed each minute",
		(mean(ours)+checking)/2, "the plain panel", mean(theirs), 0.25)
}

func TestChurnLimits(t *testing.T) {
	upstream := startFleet(t)
	prism := startPrism(t, upstream)
	coldAndAgain := func(path string) string {
		var times [2]time.Duration
		for i := range times {
			var err error
			times[i], _, err = fetch(prism, path, io.Discard)
			require.NoError(t, err)
		}
		return shown(times[0]) + " cold, " + shown(times[1]) + " warm"
	}
	report("`prism_forecast(x, 1h)` of the fleet, under default limits", coldAndAgain(inAnHour("x")), "", "", "answered", true)
	panel := ranged(`prism_peak(x{cluster="c0"}, 6h, 0.9)`, fleetEndMs-9*hour, fleetEndMs-3*hour, minute)
	report("A 6h panel of `prism_peak` for a quarter of the fleet, at 1m", coldAndAgain(panel), "", "", "answered", true)

	// A week holds several pods of each GPU, which shows only while they are read.
	strict := startPrism(t, upstream, fmt.Sprint("--upstream.max-series=", 2*fleetGPUs(t)))
	var read [2]float64
	for i := range read {
		_, _, err := fetch(strict, ranged("prism_forecast(x, 1h)", fleetNowMs-7*day, fleetNowMs, hour), io.Discard)
		require.ErrorContains(t, err, "--upstream.max-series")
		read[i] = strict.Metric(t, "prism_upstream_response_bytes_total")
	}
	report("Bytes read by the retry of a refused query", fmt.Sprint(read[1]-read[0]), fmt.Sprintf("the first try: %.3g MB", read[0]/1e6), "", "0", read[1] == read[0])
}

func TestViewers(t *testing.T) {
	const panels, viewers = 20, 30
	upstream := startUpstream(t, panels)
	// open refreshes every viewer's dashboard twice, and returns the number of full reads and of all reads.
	open := func(flags ...string) (full, all float64) {
		prism := startPrism(t, upstream, flags...)
		defer prism.Kill()
		for refresh := range int64(2) {
			var group errgroup.Group
			for viewer := range int64(viewers) {
				for panel := range panels {
					// Each viewer opens the dashboard at a second of its own.
					toMs := endMs - 30*minute + refresh*minute + viewer*1000
					path := ranged(fmt.Sprintf(`prism_forecast(x{id="%05d"})`, panel), toMs-6*hour, toMs, 5*minute)
					group.Go(func() error {
						req, err := http.NewRequest(http.MethodGet, prism.URL+path, nil)
						if err != nil {
							return err
						}
						req.Header = http.Header{"X-Grafana-User": {fmt.Sprint("user", viewer)}, "X-Grafana-Id": {grafanaToken(t, viewer, refresh)}}
						_, _, err = send(req, io.Discard)
						return err
					})
				}
			}
			require.NoError(t, group.Wait())
		}
		return prism.Metric(t, "prism_cache_requests_total", "miss"), prism.Metric(t, "prism_cache_requests_total")
	}
	full, all := open("--upstream.ignore-header=X-Grafana-*")
	report("30 viewers of 20 panels, twice, with `--upstream.ignore-header`: full reads", fmt.Sprint(full), "",
		fmt.Sprintf("%g reads in all", all), "20, of 1,200", full == panels && all == 2*panels*viewers)
	full, _ = open()
	report("The same without it, each viewer's token renewed in between", fmt.Sprint(full), "", "", "600", full == panels*viewers)
}

// grafanaToken is a viewer's X-Grafana-Id, which changes with each renewal.
func grafanaToken(t *testing.T, viewer, renewal int64) string {
	claims := jwt.MapClaims{"sub": fmt.Sprint("user:", viewer), "aud": "org:1", "iat": endMs/1000 + 600*renewal, "exp": endMs/1000 + 600*(renewal+1)}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("bench"))
	assert.NoError(t, err)
	return token
}
