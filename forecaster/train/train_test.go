package train

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
	"prism/forecaster/gate"
	"prism/forecaster/grid"
	"prism/forecaster/synthetic"
)

var fortnight = grid.NewWindow(14*dayMs, hourMs)

func tinyPlan() Plan {
	return Plan{
		Seed: 3, ValueHidden: []int{32}, PeakHidden: []int{16},
		Value:        Schedule{Rounds: 1, WindowsPerRound: 800, EpochsPerRound: 15, Rate: 0.02},
		Peak:         Schedule{Rounds: 1, WindowsPerRound: 400, EpochsPerRound: 15, Rate: 0.02},
		SettleRounds: 1,
	}
}

func TestBuildLearnsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	model, err := Build(t.Context(), tinyPlan(), func(float64) {})
	require.NoError(t, err)
	runtime.GOMAXPROCS(3)
	again, err := Build(t.Context(), tinyPlan(), func(float64) {})
	require.NoError(t, err)
	require.Equal(t, model, again)

	rng := rand.New(rand.NewPCG(99, 0))
	value, peak := forecaster.Tasks()[forecaster.ValueNetwork].Layout(), forecaster.Tasks()[forecaster.PeakNetwork].Layout()
	untrained := forecaster.NewModel(gate.New(value, []int{16}, rng), gate.New(peak, []int{16}, rng))
	var unseen []Series
	for range 40 {
		values := synthetic.Generate(rng, hourMs, 700).Values
		if record := grid.Even(hourMs, 5e5*hourMs, values); len(record) > 0 {
			unseen = append(unseen, Series{record, fortnight, dayMs})
		}
	}
	originsMs := judgedOrigins(unseen, splitTime(unseen))
	verdict, err := judge(t.Context(), untrained, model, unseen, originsMs)
	require.NoError(t, err)
	require.True(t, verdict.Better(), "%+v", verdict)
	backwards, err := judge(t.Context(), model, untrained, unseen, originsMs)
	require.NoError(t, err)
	require.False(t, backwards.Better(), "%+v", backwards)
}

func TestBuildStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Build(ctx, ShippedPlan(), func(float64) { t.Fatal("a round ended") })
	require.ErrorIs(t, err, context.Canceled)
}

// ramp's values are their own times, so that a window shows which times it holds.
func ramp(stepMs, endMs int64, n int) grid.Record {
	record := grid.Even(stepMs, endMs, make([]float64, n))
	for i, r := range record {
		record[i].Value = float64(r.TimeMs)
	}
	return record
}

func TestAWindowKeepsThePastFromTheFuture(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		raw, s := ramp(minuteMs, (1e6+rng.Int64N(1e3))*minuteMs, 3000), setting{minuteMs * int64(1+rng.IntN(5)), 100, 20}
		originMs := raw[1000+rng.IntN(1000)].TimeMs
		w, onGridMs := cut(raw, originMs, s), grid.Floor(originMs, s.stepMs)
		seen := grid.Seen(w.history, w.tail)
		require.InDelta(t, float64(originMs), seen.Last().Value, 0)
		seen = seen.Until(onGridMs)
		require.GreaterOrEqual(t, len(seen), s.history)
		require.Equal(t, ramp(s.stepMs, onGridMs, len(seen)), seen)
		require.Equal(t, ramp(s.stepMs, onGridMs+20*s.stepMs, 20).Values(), w.future.Values)
		if w.future.Lows != nil {
			require.Equal(t, float64(originMs+minuteMs), w.future.Lows[0])
			require.Equal(t, float64(w.history.EndMs), w.history.Highs[len(w.history.Highs)-1])
		}
	}
}

func TestTuningIsJudgedOnlyOnLaterData(t *testing.T) {
	var series []Series
	for i := range int64(5) {
		series = append(series, Series{ramp(hourMs, (5e5+40*i)*hourMs, 900+100*int(i)), fortnight, dayMs})
	}
	splitMs := splitTime(series)
	learned, rng := earlyParts(series, splitMs), rand.New(rand.NewPCG(1, 0))
	for range 200 {
		for _, w := range ownWindows(learned, rng) {
			require.LessOrEqual(t, w.future.Values[len(w.future.Values)-1], float64(splitMs))
		}
	}
	for _, originsMs := range judgedOrigins(series, splitMs) {
		require.NotEmpty(t, originsMs)
		endMs := splitMs
		for _, originMs := range originsMs {
			require.GreaterOrEqual(t, originMs, endMs)
			endMs = originMs + dayMs
		}
	}
}

func TestTooLittleHistoryIsRefused(t *testing.T) {
	short := Series{ramp(hourMs, 5e5*hourMs, 100), fortnight, dayMs}
	_, _, err := Tune(t.Context(), forecaster.Shipped(), []Series{short}, 1, func(float64) {})
	require.ErrorIs(t, err, ErrTooLittle)
}
