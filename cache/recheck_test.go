package cache

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"

	"prism/forecaster"
	"prism/internal/history"
	"prism/internal/promapi"
	"prism/internal/promtest"
	"prism/remote"
)

func (r *rig) requestOf(expr string) history.Request {
	req := r.request()
	if expr != "x" {
		req.Matchers, req.Expr = nil, expr
	}
	return req
}

func level(timeMs int64) float64 { return 100 + float64(timeMs%7919)/1000 }

func TestAChangedPastShowsWithinTwoMinutes(t *testing.T) {
	part := func(i int) labels.Labels { return labels.FromStrings("__name__", "x", "part", fmt.Sprint(i)) }
	for name, c := range map[string]struct {
		// At first, so many of the two series lack the stretch between two ages.
		parts          int
		fromMs, toMs   int64
		deletedInstead bool
	}{
		"the long-term store was away":     {parts: 2, fromMs: 3 * day, toMs: 6 * hour},
		"one cluster's store was away":     {parts: 1, fromMs: 3 * day, toMs: 6 * hour},
		"half an hour of samples was late": {parts: 2, fromMs: 50 * minute, toMs: 20 * minute},
		"one cluster's hour was late":      {parts: 1, fromMs: 31 * hour, toMs: 30 * hour},
		"a day is deleted":                 {parts: 2, fromMs: 3 * day, toMs: 23 * hour, deletedInstead: true},
	} {
		t.Run(name, func(t *testing.T) {
			r, exprs := newRig(t, remote.ModeAuto), []string{"x", "sum(x)", "sum(x * 2)"}
			require.NoError(t, r.prom.Storage.Delete(t.Context(), 0, start, r.request().Matchers...))
			for i := range 2 {
				if i >= c.parts || c.deletedInstead {
					r.prom.Add(part(i), start-3*day, start+hour, minute, level)
					continue
				}
				r.prom.Add(part(i), start-3*day, start-c.fromMs-1, minute, level)
				r.prom.Add(part(i), start-c.toMs, start+hour, minute, level)
			}
			cache := r.cache(Options{})
			for range 3 {
				for _, expr := range exprs {
					r.views(t.Context(), cache, r.requestOf(expr))
				}
				r.nowMs.Add(2 * minute)
			}
			require.EqualValues(t, len(exprs), r.fills.Load(), "a hole that stays is no change")

			if c.deletedInstead {
				require.NoError(t, r.prom.Storage.Delete(t.Context(), start-c.fromMs, start-c.toMs, r.request().Matchers...))
			} else {
				for i := range c.parts {
					r.prom.Add(part(i), start-c.fromMs, start-c.toMs-1, minute, level)
				}
			}
			for _, expr := range exprs {
				r.requireRight(cache, r.requestOf(expr))
			}
			require.EqualValues(t, 2*len(exprs), r.fills.Load())
		})
	}
}

func TestAFrequentCallerDoesNotWaitForTheCheck(t *testing.T) {
	r := newRig(t, remote.ModeAuto)
	cache := r.cache(Options{})
	r.requireRight(cache, r.request())
	r.advance(1)
	r.requireRight(cache, r.request())
	require.Zero(t, r.tallies.Load())

	asked := make(chan struct{}, 100)
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("query") == "" {
			r.prom.Handler.ServeHTTP(w, req)
			return
		}
		asked <- struct{}{}
		<-req.Context().Done()
	})
	r.nowMs.Add(30_000)
	require.NotEmpty(t, r.views(t.Context(), cache, r.request()))
	<-asked
	require.Less(t, cache.memory.entries.Values()[0].watch.dueMs.Load(), r.nowMs.Load(), "the check is still under way")
}

func TestReplicasThatScrapeAtOtherMomentsAreNoChange(t *testing.T) {
	r, random := newRig(t, remote.ModeQuery), rand.New(rand.NewPCG(1, 1))
	var replicas []http.Handler
	for replica := range int64(2) {
		prom := promtest.New(t, promapi.Options{})
		for i := range 3 {
			prom.Add(labels.FromStrings("__name__", "x", "i", fmt.Sprint(i)), start-3*day+replica*23_000, start+hour, minute, func(timeMs int64) float64 {
				return 50 + 30*math.Sin(2*math.Pi*float64(timeMs)/float64(day)) + 2*random.NormFloat64()
			})
		}
		replicas = append(replicas, prom.Handler)
	}
	r.serve(promtest.Alternating(replicas...).ServeHTTP)
	cache := r.cache(Options{})
	for range 10 {
		r.views(t.Context(), cache, r.request())
		r.nowMs.Add(2 * minute)
	}
	require.Greater(t, r.tallies.Load(), int64(30))
	require.EqualValues(t, 1, r.fills.Load())
}

// contrary is an upstream whose tallies never match its histories.
type contrary struct{ Upstream }

func (contrary) Tally(context.Context, history.Request, history.Span, bool) (history.Tally, error) {
	return history.Tally{Series: 99}, nil
}

func TestAnUpstreamThatDisagreesWithItselfIsReadEverMoreRarely(t *testing.T) {
	r := newRig(t, remote.ModeAuto)
	r.reader = contrary{r.reader}
	cache := r.cache(Options{})
	for range 30 {
		r.views(t.Context(), cache, r.request())
		cache.work.Wait()
		r.advance(2)
	}
	require.InDelta(t, 7, r.fills.Load(), 1)
}

func TestSamplesThatLagByMoreThanTheOverlapAreNotMissed(t *testing.T) {
	r := newRig(t, remote.ModeAuto)
	r.serve(promapi.Handler(promtest.Showing(r.prom.Storage, func() (int64, int64) { return 0, r.nowMs.Load() - 25*minute }), promapi.Options{}).ServeHTTP)
	cache := r.cache(Options{})
	for range 12 {
		for _, expr := range []string{"x", "sum(x)"} {
			r.requireRight(cache, r.requestOf(expr))
			require.Contains(t, fmt.Sprint(r.views(t.Context(), cache, r.requestOf(expr))), "live")
		}
		r.advance(7)
	}
	require.EqualValues(t, 2, r.fills.Load())
}

func TestARefusedHistoryIsNotReadAgainAtOnce(t *testing.T) {
	r := newRig(t, remote.ModeAuto)
	cache, panel := r.cache(Options{MaxBytes: 20_000}), r.request()
	panel.Origins = history.Origins{FirstMs: start - day, LastMs: start, EveryMs: hour}
	panel.LengthMs = day
	refused := func(req history.Request) bool {
		_, err := cache.History(t.Context(), req)
		return err != nil
	}
	for range 3 {
		require.True(t, refused(panel))
	}
	require.EqualValues(t, 1, r.fills.Load())
	r.nowMs.Add(refusalLife.Milliseconds())
	require.True(t, refused(panel))
	require.EqualValues(t, 2, r.fills.Load())

	panel.Origins = history.At(start)
	require.False(t, refused(panel), "a shorter range needs less")
}

func TestOnlyThePageThatTheUpstreamRefusedIsAskedForAgain(t *testing.T) {
	r := newRig(t, remote.ModeQuery)
	var requests atomic.Int64
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		if denseAt := float64(start-hour) / 1000; promtest.Seconds(req, "start") < denseAt && denseAt < promtest.Seconds(req, "end")+60 {
			http.Error(w, "too many samples", http.StatusUnprocessableEntity)
			return
		}
		r.prom.Handler.ServeHTTP(w, req)
	})
	cache := r.cache(Options{})
	for retry := range 3 {
		_, err := cache.History(t.Context(), r.requestOf("sum(x)"))
		require.ErrorContains(t, err, "too many samples")
		require.Equal(t, retry > 0, requests.Swap(0) == 1)
		r.advance(1)
	}
	r.serve(r.prom.Handler.ServeHTTP)
	r.requireRight(cache, r.requestOf("sum(x)"))
}

func TestASlowHistoryIsLeftAloneOnlyIfForecastsCanDoWithoutIt(t *testing.T) {
	for optional, fills := range map[bool]int{true: 1, false: 3} {
		r := newRig(t, remote.ModeAuto)
		r.before = func(ctx context.Context, _ history.Span) error {
			<-ctx.Done()
			return ctx.Err()
		}
		cache, req := r.cache(Options{FillTimeout: time.Millisecond}), r.request()
		req.Optional = optional
		for range 3 {
			_, err := cache.History(t.Context(), req)
			require.ErrorContains(t, err, "--cache.fill-timeout")
		}
		require.EqualValues(t, fills, r.fills.Load())
	}
}

func TestAHangingUpstreamIsNamed(t *testing.T) {
	r := newRig(t, remote.ModeAuto)
	r.hold()
	hurried, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := r.cache(Options{}).History(hurried, r.request())
	require.ErrorContains(t, err, r.Name()+" had not finished answering")
}

// churning is an upstream of pods that each last six hours, ten at a time.
type churning struct{ Upstream }

func (churning) Read(_ context.Context, _ history.Request, span history.Span, into *history.Builder) error {
	for pod := span.FromMs / (6 * hour) * 10; pod/10*6*hour < span.ToMs; pod++ {
		var all readings
		for timeMs := pod / 10 * 6 * hour; timeMs < (pod/10+1)*6*hour; timeMs += 15_000 {
			all = append(all, history.Reading{TimeMs: timeMs, Value: float64(timeMs % 97)})
		}
		if err := into.Add(labels.FromStrings("__name__", "x", "pod", fmt.Sprintf("%0200d", pod)), all); err != nil {
			return err
		}
	}
	return nil
}

func TestTheCacheCountsWhatItHolds(t *testing.T) {
	heap := func() float64 {
		// The second collection empties the pools.
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	r, model := &rig{t: t, reader: churning{}}, forecaster.Shipped()
	r.nowMs.Store(start)
	cache := r.cache(Options{})
	before := heap()
	for turn := range int64(3) {
		for token := range 10 {
			req := requestForX(history.At(start + turn*40*minute))
			req.LengthMs = 14 * day
			h, err := cache.History(as(t.Context(), fmt.Sprint(token), "a"), req)
			require.NoError(t, err)
			cursor := h.Cursor()
			for _, series := range h.Series {
				if cursor.Reset(series); cursor.State(req.Origins.LastMs) == history.Live {
					_, err := cursor.Forecast(model, req.Origins.LastMs)
					require.NoError(t, err)
				}
			}
		}
		held, counted := heap()-before, float64(cache.memory.bytes)
		require.Less(t, held, 1.05*counted, "turn %d", turn)
		require.Greater(t, held, 0.8*counted, "turn %d", turn)
	}
}
