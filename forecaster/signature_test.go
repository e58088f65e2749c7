package forecaster_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
)

func TestTheDictionaryTellsWeekendsFromWorkdays(t *testing.T) {
	estimate(t, func(t trial) {
		rests := func(at int64) bool { return at/day%7 < 2 }
		h, tail := observe(t.noisy(t.size(0.01, 0.1), func(at int64) float64 {
			if rests(at) {
				return 1
			}
			return 1 + 3*math.Pow(math.Sin(math.Pi*days(at)), 2)
		}), t.now, t.duration(2*week, 4*week), step)
		signature := t.forecastFrom(h, tail).Signature(h, day)

		require.Len(t, signature.Shapes, 2)
		for i, noon := range []float64{4, 1} {
			shape := signature.Shapes[i]
			require.InDelta(t, noon, shape.Values[len(shape.Values)/2], 0.3)
			for _, midnight := range shape.DaysMs {
				require.Equal(t, i == 1, rests(midnight))
			}
		}
		require.Len(t, signature.Periods, 2)
		require.ElementsMatch(t, []int64{day, week}, []int64{signature.Periods[0].LengthMs, signature.Periods[1].LengthMs})
	})
}

func TestTheSpectrumShowsACycleAndNotNoise(t *testing.T) {
	estimate(t, func(t trial) {
		period, age := t.duration(40*minute, 7*hour), t.duration(week, 4*week)
		h, tail := observe(t.noisy(0.1, func(at int64) float64 { return 5 + math.Sin(2*math.Pi*float64(at%period)/float64(period)) }), t.now, age, step)
		periods := t.forecastFrom(h, tail).Signature(h, day).Periods
		require.NotEmpty(t, periods)
		require.InEpsilon(t, period, periods[0].LengthMs, 0.02)
		require.Greater(t, periods[0].Strength, 0.7)

		h, tail = observe(t.noisy(1, func(int64) float64 { return 5 }), t.now, age, step)
		require.Empty(t, t.forecastFrom(h, tail).Signature(h, day).Periods)
	})
}

func TestComponentsRecoverATrendAndADailyWave(t *testing.T) {
	property(t, func(t trial) {
		wave, perDay := t.dailyWave(), t.between(1, 3)
		m := t.noisy(0.2, func(at int64) float64 { return 200 + perDay*days(at-t.now) + 10*wave(at) })
		ahead := t.duration(2*day, 5*day)
		parts := t.forecast(m, 4*week).Components(ahead)
		part := func(name string) float64 { return parts[slices.Index(forecaster.ComponentNames[:], name)] }
		require.InDelta(t, 200, part("level"), 3)
		require.InDelta(t, perDay*days(ahead), part("trend"), 0.2*perDay*days(ahead))
		require.InDelta(t, 10*wave(t.now+ahead), part("daily")+part("dictionary"), 1.5)
	})
}
