package forecaster_test

import (
	"math"
	"slices"
	"testing"
	"time"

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

func told(signature forecaster.Signature) (text string) {
	for _, sentence := range signature.Story {
		text += sentence.Text + "\n"
	}
	return text
}

func TestADiskIsExplainedInItsOwnTerms(t *testing.T) {
	estimate(t, func(t trial) {
		enlarged := (t.now - t.duration(2*hour, week)) / step * step
		free := t.noisy(t.size(1e5, 1e7), func(at int64) float64 {
			if at < enlarged {
				return 19.9e9 - 10e9*days(at-t.now) - 15e9
			}
			return 19.9e9 - 10e9*days(at-t.now)
		})
		h, tail := observe(free, t.now, t.duration(2*week, 4*week), step)
		c := t.forecastFrom(h, tail)
		signature := c.Signature(h, day)
		require.Empty(t, signature.Shapes)
		require.Equal(t, "decomposition", signature.Weights[0].Primitive)
		require.Contains(t, told(signature), "It is at 19.9G now.\nIt falls by 10G a day.\nIt jumped up by 15G on "+time.UnixMilli(enlarged).UTC().Format("Mon 2 Jan at 15:04"))

		for part, v := range c.Components(day) {
			want := map[string]float64{"level": 19.9e9, "trend": -10e9}[forecaster.ComponentNames[part]]
			require.InDelta(t, want, v, 0.3e9, forecaster.ComponentNames[part])
		}
	})
}

func TestTheStoryNamesSchedulesAndOutages(t *testing.T) {
	for want, m := range map[string]func(age float64) float64{
		"It goes back to 0.2 every day.": func(age float64) float64 { return 0.2 + math.Mod(30.5-age+1e-9, 1) },
		"It has never changed.":          func(float64) float64 { return 0 },
		"More are likely, at times that cannot be told.": func(age float64) float64 {
			restarts := []float64{1.3, 3.1, 8.2, 9.9, 15.6, 22.7, 26.4, 40}
			return restarts[slices.IndexFunc(restarts, func(ago float64) bool { return ago > age })] - age
		},
		"That is overdue": func(age float64) float64 { return max(math.Mod(30.5-age, 1), 2.5-age) },
		"A pattern that spans 500 repeats every 3 days": func(age float64) float64 { return 100 + 500*math.Floor(math.Mod(age, 3)/2.8) },
		"A departure of 2 days that began on": func(age float64) float64 {
			return (2 + math.Sin(2*math.Pi*age)) * min(math.Floor(math.Abs(age-5.001)), 1)
		},
		"its pattern has been 2 times as high": func(age float64) float64 { return (2 + math.Sin(2*math.Pi*age)) * (2 - min(math.Floor(age/3), 1)) },
	} {
		const now = 20454 * day
		h, tail := observe(func(at int64) float64 { return m(days(now - at)) }, now, 4*week, step)
		c, err := forecaster.Shipped().Fit(h).At(tail)
		require.NoError(t, err)
		require.Contains(t, told(c.Signature(h, day)), want)
	}
}

func TestSteadyGrowthIsNotToldAsAMonthlyPattern(t *testing.T) {
	few(t, 5, func(t trial) {
		perDay := t.size(0.1, 1)
		h, tail := observe(t.noisy(t.size(0.01, 0.3), func(at int64) float64 { return 1000 + perDay*days(at-t.now) }), t.now, t.duration(10*week, year), hour)
		require.NotContains(t, told(t.forecastFrom(h, tail).Signature(h, day)), "repeats")
	})
}

func TestAYoungSeriesCreditsNoPastDays(t *testing.T) {
	property(t, func(t trial) {
		h, tail := observe(t.utilisation(), t.now, t.duration(20*minute, 20*hour), step)
		for _, w := range t.forecastFrom(h, tail).Signature(h, day).Weights {
			if w.Component == "daily" || w.Component == "weekly" || w.Component == "dictionary" {
				require.Zero(t, w.Share, w.Primitive)
			}
		}
	})
}
