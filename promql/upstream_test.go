package promql

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"prism/cache"
	"prism/internal/promtest"
	"prism/remote"
)

func TestForecastsGoOnWhileIngestionLags(t *testing.T) {
	f := newFixture(t, midnight)
	f.add("x", midnight-2*day, midnight, minute, flat(7))
	f.add("up", midnight-2*day, midnight, minute, flat(1))
	for _, query := range []string{"prism_forecast(x, 1h)", "prism_peak(sum(x), 1h)"} {
		for _, lagMs := range []int64{6 * minute, 59 * minute} {
			f.nowMs = midnight + lagMs
			require.InDelta(t, 7, f.value(query), 1e-6)
			require.Contains(t, f.now(query).notes, "the upstream has no newer data")
		}
		f.nowMs = midnight + 66*minute
		require.Empty(t, f.now(query).points)
		require.Contains(t, f.now(query).notes, "have ended")
	}
}

func TestAnExpressionHasThePeaksOfItsSelector(t *testing.T) {
	f, random, untilMs := newFixture(t, midnight), rand.New(rand.NewPCG(1, 1)), int64(0)
	f.add("x", midnight-7*day, midnight, 30*second, func(timeMs int64) float64 {
		if random.IntN(30) == 0 && timeMs < midnight-10*minute {
			untilMs = timeMs + minute
		}
		if timeMs < untilMs {
			return 100 + random.NormFloat64()
		}
		return 10 + random.NormFloat64()
	})
	want := f.value("prism_peak(x, 20m, 0.9)")
	require.Greater(t, want, 60.0)
	require.InEpsilon(t, want, f.value("prism_peak(sum(x), 20m, 0.9)"), 0.15)
	require.InEpsilon(t, want, f.value("prism_peak(x + 0, 20m, 0.9)"), 0.15)
}

func TestSeriesThatHaveEndedCountTowardsNoLimit(t *testing.T) {
	// Three GPUs take a new pod every 20 minutes, for two days.
	const gpus, steps = 3, 25
	f := newFixture(t, midnight, func(o *Options) { o.Limits.MaxForecasts, o.Limits.MaxSamples = gpus*steps, 2000 })
	for startMs := midnight - 2*day + 50*second; startMs < midnight; startMs += 20 * minute {
		for gpu := range gpus {
			pod := fmt.Sprintf(`x{gpu="%d", pod="%d"}`, gpu, startMs)
			f.add(pod, startMs, startMs+19*minute, minute, flat(50))
			f.AddSample(metric(t, pod), startMs+20*minute, promtest.Stale)
		}
	}
	for _, mode := range []remote.Mode{remote.ModeRemoteRead, remote.ModeQuery} {
		client, err := remote.New(remote.Options{URL: promtest.Serve(t, f.Handler), Mode: mode, MaxSeries: 40})
		require.NoError(t, err)
		f.engine.opts.Source = cache.Uncached(client)
		require.Len(t, f.now("prism_forecast(x, 1h)").points, gpus)
		panel := span(midnight-2*hour, midnight, 5*minute)
		require.Len(t, f.ask("prism_peak(x, 1h)", panel).at(midnight-hour), gpus)

		_, err = f.try("prism_peak(x, 1h)", span(midnight-2*hour, midnight, 4*minute))
		require.ErrorContains(t, err, "--query.max-forecasts")
		_, err = f.try("prism_peak(x, 1h)", span(midnight-day, midnight, 2*hour))
		require.ErrorContains(t, err, "--upstream.max-series")
	}
}

func TestYearsThatTheUpstreamRefusesAreNotReadAtEachRefresh(t *testing.T) {
	f := newFixture(t, midnight)
	f.add(`x{pod="old"}`, midnight-60*day, midnight+hour, 5*minute, flat(7))
	var refusing atomic.Bool
	var pages atomic.Int64
	histories, err := cache.New(clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/query_range" && strings.Contains(r.FormValue("query"), "pod=~") {
			if pages.Add(1); refusing.Load() && promtest.Seconds(r, "end") > float64(midnight-40*day)/1000 {
				http.Error(w, "too many chunks", http.StatusUnprocessableEntity)
				return
			}
		}
		f.Handler.ServeHTTP(w, r)
	})), cache.Options{Now: f.engine.opts.Now})
	require.NoError(t, err)
	defer histories.Close()
	f.engine.opts.Source = histories

	const query = "prism_forecast(x, 90d)"
	refusing.Store(true)
	for refresh := range 4 {
		// Each new pod makes for another query of the years before.
		f.nowMs += minute
		f.add(fmt.Sprintf(`x{pod="%d"}`, refresh), f.nowMs, midnight+hour, minute, flat(7))
		answer := f.now(query)
		require.Len(t, answer.points, refresh+2)
		require.Contains(t, answer.notes, "too many chunks")
		require.Equal(t, refresh > 0, pages.Swap(0) == 1, "refresh %d asks for nothing but the refused page", refresh)
	}
	refusing.Store(false)
	require.NotContains(t, f.now(query).notes, "could not be read")
}

func TestAHangingUpstreamIsBlamedForATimeout(t *testing.T) {
	hanging := clientOf(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that leaves.
		<-r.Context().Done()
	}))
	histories, err := cache.New(hanging, cache.Options{})
	require.NoError(t, err)
	defer histories.Close()
	f := &fixture{t: t, client: hanging, engine: NewEngine(Options{Source: histories, Limits: Limits{Timeout: 50 * time.Millisecond}})}
	for _, query := range []string{"prism_forecast(x, 1h)", "x"} {
		_, err := f.try(query, instant(midnight))
		require.ErrorContains(t, err, hanging.Name())
		require.NotContains(t, err.Error(), "narrow")
	}
}
