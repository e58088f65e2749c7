package remote

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/promqltest"
	"github.com/prometheus/prometheus/storage"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"prism/forecaster/grid"
	"prism/internal/history"
	"prism/internal/promapi"
	"prism/internal/promtest"
)

// beside evaluates a query of live series over the last minutes, at times that are multiples of nothing.
func beside(t *testing.T, queryable storage.Queryable, expr string) string {
	engine := promqltest.NewTestEngine(t, false, 0, promqltest.DefaultMaxSamplesPerQuery)
	query, err := engine.NewRangeQuery(t.Context(), queryable, nil, expr, time.UnixMilli(now-97_000*5), time.UnixMilli(now), 97*time.Second)
	require.NoError(t, err)
	defer query.Close()
	result := query.Exec(t.Context())
	require.NoError(t, result.Err)
	return result.String()
}

func TestAFrontendThatAlignsStepsChangesNothing(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	direct, behind := clientOf(t, prom.Handler, Options{}), clientOf(t, promtest.Aligning(prom.Handler), Options{Mode: ModeQuery})
	for _, query := range []string{"x", "sum(x)"} {
		for _, origins := range []history.Origins{history.At(now), {FirstMs: now - 70*minute, LastMs: now, EveryMs: 7 * minute}} {
			want, err := history.Uncached(direct).History(t.Context(), requestFor(query, origins))
			require.NoError(t, err)
			got, err := history.Uncached(behind).History(t.Context(), requestFor(query, origins))
			require.NoError(t, err)
			for originMs := origins.FirstMs; originMs <= now; originMs += 7 * minute {
				require.Contains(t, fmt.Sprint(promtest.Views(want, originMs)), "live at")
				require.Equal(t, promtest.Views(want, originMs), promtest.Views(got, originMs), query)
			}
		}
	}
	require.Equal(t, beside(t, prom.Storage, "x"), beside(t, behind, "x"))
}

func TestReplicasLeaveNoExternalLabel(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	replica := func(pairs ...string) http.Handler {
		return promapi.Handler(prom.Storage, promapi.Options{ExternalLabels: labels.FromStrings(pairs...)})
	}
	for name, replicas := range map[string][]http.Handler{
		"their own values": {replica("replica", "a"), replica("replica", "b"), replica("replica", "c")},
		"their own names":  {replica("first", "a"), replica("second", "b")},
		"one without any":  {replica(), replica(), replica("replica", "b")},
	} {
		for _, query := range []string{"x", "sum without (kind) (x)"} {
			want := views(t, clientOf(t, prom.Handler, Options{}), query)
			requests := counting(promtest.Alternating(replicas...))
			client := clientOf(t, requests, Options{})
			for range 4 {
				require.Equal(t, want, views(t, client, query), name)
				require.Equal(t, beside(t, prom.Storage, "x"), beside(t, client, "x"), name)
			}
			if name == "their own values" {
				require.Zero(t, requests.of("raw"), "they can be read remotely")
			}
		}
	}
}

func TestAStreamCutBetweenFramesIsNoticed(t *testing.T) {
	prom := loaded(t, promapi.Options{MaxFrameBytes: 8 << 10})
	// These have just ended, and come first: they once made up for as many live ones that were cut off.
	for i := range 2 {
		prom.Add(series("x", "kind", fmt.Sprint("a", i)), now-2*hour, now-20*minute, minute, wave)
	}
	whole := clientOf(t, prom.Handler, Options{})
	for _, frames := range []int{0, 1, 2, 3, 5, 7} {
		for _, healthyAtFirst := range []bool{false, true} {
			var cutting atomic.Bool
			cut := editing(prom.Handler, "read", func(body []byte) []byte {
				end := 0
				for i := 0; i < frames && end < len(body); i++ {
					size, header := binary.Uvarint(body[end:])
					end += header + 4 + int(size)
				}
				if !cutting.Load() {
					return body
				}
				return body[:end]
			})
			for _, query := range []string{"x", "sum(x)", "beside"} {
				client := clientOf(t, cut, Options{})
				if cutting.Store(false); healthyAtFirst {
					views(t, client, "x")
				}
				if cutting.Store(true); query == "beside" {
					require.Equal(t, beside(t, prom.Storage, "x"), beside(t, client, "x"), "after %d frames", frames)
				} else {
					require.Equal(t, views(t, whole, query), views(t, client, query), "%s after %d frames", query, frames)
				}
			}
		}
	}
}

// lengthOf is the time that a range query, or a query for raw samples, covers.
func lengthOf(r *http.Request) time.Duration {
	if query := r.FormValue("query"); strings.HasSuffix(query, "]") {
		length, _ := time.ParseDuration(query[strings.LastIndex(query, "[")+1 : len(query)-1])
		return length
	}
	return time.Duration(promtest.Seconds(r, "end")-promtest.Seconds(r, "start")) * time.Second
}

func TestAPageRefusedForItsSizeIsAskedForSmaller(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	for status, words := range map[int]string{
		400: "the query time range exceeds the limit (query length: 24h, limit: 5h)",
		413: "<html>Too large</html>",
		422: "not enough memory for processing 1000 data points",
		500: "the query hit the aggregated data size limit",
		503: "query timed out in expression evaluation",
	} {
		refused := 0
		client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if lengthOf(r) > 5*time.Hour {
				refused++
				http.Error(w, words, status)
				return
			}
			prom.Handler.ServeHTTP(w, r)
		}), Options{Mode: ModeQuery})
		for _, query := range []string{"x", "sum(x)"} {
			require.Equal(t, views(t, clientOf(t, prom.Handler, Options{}), query), views(t, client, query), words)
		}
		require.Positive(t, refused)
		require.Less(t, refused, 12, "a refused length is seldom tried again")
	}
}

func TestPagesAreSizedByWhatTheyTouch(t *testing.T) {
	// The result is one series, and few are alive at a time. Prometheus sets a page aside for each.
	const pods, lifeMs = 2880, minute
	prom := promtest.New(t, promapi.Options{})
	for i := range int64(pods) {
		prom.AddSample(series("x", "pod", fmt.Sprint(i)), now-i*lifeMs, 1)
	}
	var longest time.Duration
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		longest = max(longest, lengthOf(r))
		prom.Handler.ServeHTTP(w, r)
	}), Options{})
	require.Len(t, views(t, client, "stddev(x)"), 1)
	touched := longest.Minutes() * float64(longest.Milliseconds()/lifeMs)
	require.Less(t, touched, heaviestLoad*pagePoints)
	require.Greater(t, touched, pagePoints/10.0)
}

func TestThrottledPagesAreWaitedFor(t *testing.T) {
	prom := loaded(t, promapi.Options{})
	free := counting(prom.Handler)
	want := views(t, clientOf(t, free, Options{Mode: ModeQuery}), "x")

	var refusedAt time.Time
	var waited time.Duration
	served := counting(prom.Handler)
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if served.of("raw") == 1 && refusedAt.IsZero() {
			refusedAt = time.Now()
			w.Header().Set("Retry-After", "1")
			http.Error(w, "too many outstanding requests", http.StatusTooManyRequests)
			return
		}
		if !refusedAt.IsZero() && waited == 0 {
			waited = time.Since(refusedAt)
		}
		served.ServeHTTP(w, r)
	}), Options{Mode: ModeQuery})
	require.Equal(t, want, views(t, client, "x"))
	require.GreaterOrEqual(t, waited, time.Second)
	require.Equal(t, free.counts, served.counts, "no page is read twice")

	requests := counting(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		http.Error(w, "slow down", http.StatusTooManyRequests)
	}))
	_, err := read(t, clientOf(t, requests, Options{}), "x")
	require.ErrorContains(t, err, "slow down")
	require.Equal(t, 1, requests.of("query"), "a wait beyond the timeout is not begun")
}

func TestDownsampledDataIsReadWhereRawDataRunsOut(t *testing.T) {
	// Each resolution has values of its own. Like Thanos, the store prefers the coarsest that it may use.
	resolutions := map[string]http.Handler{}
	for i, name := range []string{"", "5m", "1h"} {
		prom := promtest.New(t, promapi.Options{})
		prom.Add(series("x"), now-[]int64{3, 10, 40}[i]*day, now, []int64{minute, 5 * minute, hour}[i], func(int64) float64 { return float64(i) })
		resolutions[name] = prom.Handler
	}
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resolution := r.FormValue("max_source_resolution")
		if resolution == "1h" {
			r.Form.Set("lookback_delta", "1h")
		}
		resolutions[resolution].ServeHTTP(w, r)
	}), Options{Mode: ModeQuery})

	for _, query := range []string{"x", "sum(x)"} {
		req := requestFor(query, history.Origins{FirstMs: now - 5*day, LastMs: now, EveryMs: day})
		req.LengthMs = 28 * day
		set, err := history.Uncached(client).History(t.Context(), req)
		require.NoError(t, err)
		cursor := set.Cursor()
		cursor.Reset(set.Series[0])
		days := map[float64]float64{}
		for _, high := range cursor.History(now).Highs {
			require.False(t, math.IsNaN(high), "%s has an hour without data", query)
			days[high] += 1. / 24
		}
		require.InDeltaMapValues(t, map[float64]float64{0: 3, 1: 7, 2: 18}, days, 0.15, query)
		require.Equal(t, history.Live, cursor.State(req.Origins.FirstMs))

		outline := set.Outline()
		for _, spot := range outline.Spots() {
			tally, err := client.Tally(t.Context(), req, spot[0], true)
			require.NoError(t, err)
			require.True(t, outline.Agrees(spot[0], tally), "%s has %v at %v", query, tally, spot[0])
		}
	}
}

func TestDownsampledDataKeepsItsExtremes(t *testing.T) {
	const rawFromMs = now - 2*day
	random := rand.New(rand.NewPCG(1, 1))
	raw, recent := promtest.New(t, promapi.Options{}), promtest.New(t, promapi.Options{})
	aggregates := map[string]*promtest.Prometheus{}
	for _, function := range []string{"max_over_time", "min_over_time", ""} {
		aggregates[function] = promtest.New(t, promapi.Options{})
	}
	for _, lset := range []labels.Labels{series("x", "i", "0"), series("x", "i", "1")} {
		firstMs := grid.Floor(now-7*day, hour)
		values := make([]float64, (now-firstMs)/minute+5)
		for i := range values {
			values[i] = 50 + random.NormFloat64() + []float64{40, -40, 0}[min(random.IntN(60), 2)]
		}
		valueAt := func(timeMs int64) float64 { return values[(timeMs-firstMs)/minute] }
		raw.Add(lset, firstMs+1000, now, minute, valueAt)
		recent.Add(lset, grid.Floor(rawFromMs, minute)+1000, now, minute, valueAt)
		for function, reduce := range map[string]func([]float64) float64{
			"max_over_time": slices.Max[[]float64], "min_over_time": slices.Min[[]float64], "": func(v []float64) float64 { return stat.Mean(v, nil) },
		} {
			aggregates[function].Add(lset, firstMs+5*minute-1, now, 5*minute, func(timeMs int64) float64 {
				return reduce(values[(timeMs-firstMs)/minute-4:][:5])
			})
		}
	}
	// Like Thanos, the store picks an aggregate by the function around the selector.
	thanos := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		function, _, _ := strings.Cut(r.FormValue("query"), "(")
		if r.FormValue("max_source_resolution") == "" {
			recent.Handler.ServeHTTP(w, r)
		} else {
			cmp.Or(aggregates[function], aggregates[""]).Handler.ServeHTTP(w, r)
		}
	})
	historyOf := func(upstream http.Handler, query string) grid.History {
		req := requestFor(query, history.At(now))
		req.LengthMs = 6 * day
		set, err := history.Uncached(clientOf(t, upstream, Options{Mode: ModeQuery})).History(t.Context(), req)
		require.NoError(t, err)
		require.Len(t, set.Series, 2)
		cursor := set.Cursor()
		cursor.Reset(set.Series[1])
		return cursor.History(now)
	}
	want, got, means := historyOf(raw.Handler, "x"), historyOf(promtest.Aligning(thanos), "x"), historyOf(thanos, `{__name__=~"x|y"}`)
	require.Equal(t, want.Highs, got.Highs)
	require.Equal(t, want.Lows, got.Lows)
	require.NotEqual(t, want.Highs, means.Highs, "a selector of several names has only the means")
	require.Equal(t, fmt.Sprint(means.Values, means.Means), fmt.Sprint(got.Values, got.Means), "levels and totals stay those of the means")
}
