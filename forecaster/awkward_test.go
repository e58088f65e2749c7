package forecaster_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
	"prism/forecaster/grid"
)

var levels = []float64{0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999}

func (t trial) utilisation() metric {
	wave := t.dailyWave()
	return t.noisy(t.size(0.5, 4), func(at int64) float64 { return 50 + 20*wave(at) })
}

// blockHighs stands in for the raw extremes that the history cache keeps.
func blockHighs(h grid.History) (highs []float64) {
	for end := len(h.Values); end >= 12; end -= 12 {
		highs = append(highs, slices.Max(h.Values[end-12:end]))
	}
	slices.Reverse(highs)
	return highs
}

func TestOneGlitchBarelyMovesAnything(t *testing.T) {
	estimate(t, func(t trial) {
		if t.IntN(2) == 0 {
			t.now -= t.now % []int64{step, hour}[t.IntN(2)] // the latest reading is also a bucket's
		}
		m, age := t.utilisation(), t.duration(2*day, 4*week)
		glitch := []float64{4294967295, 2619, 9.22e18, -1e9}[t.IntN(4)]
		at := []int64{t.now, t.now/step*step - t.Int64N(12)*step, (t.now - t.Int64N(age-2*hour) - hour) / step * step}[t.IntN(3)]
		h, tail := observe(func(timeMs int64) float64 {
			if timeMs == at || timeMs == at-15*second { // exporters repeat values
				return glitch
			}
			return m(timeMs)
		}, t.now, age, step)
		h.Highs = blockHighs(h)
		h.Highs[t.IntN(len(h.Highs))] = 808334905 // and one between grid points
		clean, dirty := t.forecast(m, age), t.forecastFrom(h, tail)

		for _, ahead := range []int64{0, 10 * minute, 3 * hour, day} {
			for _, level := range []float64{0.1, 0.5, 0.9} {
				require.InDelta(t, clean.Quantile(ahead+1, level), dirty.Quantile(ahead+1, level), 5)
			}
		}
		require.InDelta(t, clean.Peak(day, 0.9), dirty.Peak(day, 0.9), 5)
		require.InDelta(t, clean.BurstProbability(day, 100), dirty.BurstProbability(day, 100), 0.05)
		require.Positive(t, dirty.SecondsUntilAbove(day, 200, 0.5))
		require.Positive(t, dirty.Diagnosis().Glitches)
	})
}

func TestAWildReadingCountsOnceConfirmed(t *testing.T) {
	property(t, func(t trial) {
		m, wild := t.utilisation(), t.size(3000, 1e7)
		lasting := func(at int64) float64 {
			if at >= t.now-2*minute {
				return wild
			}
			return m(at)
		}
		varying := func(at int64) float64 {
			if at >= t.now-15*second {
				return wild + float64(at-t.now)/1000
			}
			return m(at)
		}
		for _, jump := range []metric{lasting, varying} {
			c := t.forecast(jump, t.duration(2*day, 4*week))
			require.Zero(t, c.SecondsUntilAbove(hour, wild/2, 0.5))
			require.Greater(t, c.Peak(10*minute, 0.9), wild/2)
		}
	})
}

func TestARepeatingSpikeIsNoGlitch(t *testing.T) {
	property(t, func(t trial) {
		height, start := t.size(1e3, 1e6), (t.now+t.duration(2*hour, 20*hour))/step*step
		period := []int64{day, day, week}[t.IntN(3)]
		c := t.forecast(t.noisy(0.1, func(at int64) float64 {
			if (at-start)%period == 0 {
				return height
			}
			return 1
		}), min(t.duration(4*period, 28*period), 4*week))
		require.Zero(t, c.Diagnosis().Glitches)
		require.Greater(t, c.BurstProbability(day, height/2), 0.6)
	})
}

func TestASpikeBetweenGridPointsCountsAsAPeak(t *testing.T) {
	property(t, func(t trial) {
		t.now -= t.now % hour
		h, tail := observe(t.noisy(1, func(int64) float64 { return 20 }), t.now, t.duration(week, 4*week), step)
		h.Highs = blockHighs(h)
		hoursAhead := 4 + t.IntN(18)
		for b := len(h.Highs) - 1 - (24 - hoursAhead); b >= 0; b -= 24 {
			h.Highs[b] = t.between(90, 100)
		}
		c := t.forecastFrom(h, tail)
		require.Greater(t, c.BurstProbability(int64(hoursAhead)*hour, 60), 0.6)
		require.Less(t, c.BurstProbability(int64(hoursAhead-2)*hour, 60), 0.2)
	})
}

func TestAConstantStaysThatConstant(t *testing.T) {
	property(t, func(t trial) {
		value := []float64{0, 1, -7.3, 1e18, 1e-9, 1e300}[t.IntN(6)]
		c := t.forecast(func(int64) float64 { return value }, t.duration(minute, 4*week))
		for _, level := range levels {
			require.Equal(t, value, c.Quantile(t.duration(second, 52*week), level))
			require.Equal(t, value, c.Peak(day, level))
		}
		require.Equal(t, 1.0, c.BurstProbability(hour, value))
		require.Zero(t, c.BurstProbability(hour, math.Nextafter(value, math.Inf(1))))
	})
}

func TestTheEndsOfFloat64GiveNumbers(t *testing.T) {
	property(t, func(t trial) {
		ends := []float64{0, 5e-324, 1e-310, 1e308, -1e308}
		a, b := ends[t.IntN(len(ends))], ends[t.IntN(len(ends))]
		c := t.forecast(func(at int64) float64 { return []float64{a, b}[at/hour%2] }, t.duration(hour, week))
		for _, answer := range []float64{c.Quantile(day, 0.9), c.Peak(day, 0.9), c.BurstProbability(day, 1)} {
			require.False(t, math.IsNaN(answer) || math.IsInf(answer, 0))
		}
	})
}

func TestScaleAndOffsetChangeNothingElse(t *testing.T) {
	property(t, func(t trial) {
		m, age := t.utilisation(), t.duration(6*hour, 4*week)
		scale := []float64{1e-9, 1e16, t.size(1e-3, 1e3)}[t.IntN(3)]
		offset := scale * []float64{0, 1e9, -1e6}[t.IntN(3)]
		plain, moved := t.forecast(m, age), t.forecast(func(at int64) float64 { return offset + scale*m(at) }, age)
		for _, level := range []float64{0.2, 0.5, 0.9} {
			ahead := t.duration(minute, age/2)
			require.InDelta(t, plain.Quantile(ahead, level), (moved.Quantile(ahead, level)-offset)/scale, 0.05)
			require.InDelta(t, plain.Peak(ahead, level), (moved.Peak(ahead, level)-offset)/scale, 0.05)
		}
	})
}

func TestQuantilesKeepWithinBoundsThatCanBeReached(t *testing.T) {
	property(t, func(t trial) {
		ceiling, wave := []float64{1, 100, 512}[t.IntN(3)], t.dailyWave()
		demand := t.noisy(t.size(0.01, 0.1), func(at int64) float64 { return 0.5 + 0.8*wave(at) })
		pool, age := func(at int64) float64 { return ceiling * min(max(demand(at), 0), 1) }, t.duration(4*day, 4*week)
		c := t.forecast(pool, age)
		quantiles := make([]float64, len(levels))
		for ahead := step; ahead < 3*day; ahead += 7 * step {
			c.Quantiles(quantiles, []int64{ahead}, levels)
			require.True(t, slices.IsSorted(quantiles))
			require.GreaterOrEqual(t, quantiles[0], 0.0)
			require.LessOrEqual(t, quantiles[len(levels)-1], ceiling)
		}
		require.Equal(t, ceiling, c.Peak(day, 0.5))
		require.Greater(t, c.BurstProbability(day, ceiling), 0.75)
		require.LessOrEqual(t, c.SecondsUntilBelow(2*day, 0, 0.5), seconds(day))

		since := t.now - t.duration(30*minute, day)
		grown := t.forecast(func(at int64) float64 {
			if at >= since {
				return 1.5 * ceiling
			}
			return pool(at)
		}, age)
		require.Greater(t, grown.Quantile(step, 0.9), 1.1*ceiling, "a ceiling once passed is dropped")
	})
}

func TestACounterIsRecognisedByItsResets(t *testing.T) {
	property(t, func(t trial) {
		age := t.duration(2*day, 4*week)
		uptime, wave := t.duration(age/8, age*9/10), t.dailyWave()
		counter := func(at int64) float64 { return seconds(at%uptime) * 40 }
		require.True(t, t.forecast(counter, age).Diagnosis().Counter)
		require.False(t, t.forecast(func(at int64) float64 { return 2 + wave(at) }, age).Diagnosis().Counter)
	})
}

func TestNoReadingsIsAnError(t *testing.T) {
	h, tail := observe(func(int64) float64 { return math.Inf(1) }, 20454*day, week, step)
	_, err := forecaster.Shipped().Fit(h).At(tail)
	require.ErrorIs(t, err, forecaster.ErrNoReadings)
}

func TestBriefSpikesAtRandomComeAtTheirRate(t *testing.T) {
	estimate(t, func(t trial) {
		perHour, values := t.between(0.6, 1.6), make([]float64, (4+t.IntN(7))*2880)
		swing := t.size(0.1, 4)
		for i := range values {
			values[i] += 10 + swing*math.Sin(2*math.Pi*float64(i)/2880) + t.NormFloat64()
			if i < len(values)-20 && t.Float64() < perHour/120 {
				values[i], values[i+1] = values[i]+90, 90
			}
		}
		record, window := grid.Even(30*second, t.now, values), grid.NewWindow(0, 0)
		c := t.forecastFrom(record.History(window, t.now), record.Tail(window, t.now))
		require.InDelta(t, 1-math.Exp(-perHour), c.BurstProbability(hour, 80), 0.2)
		require.Greater(t, c.Peak(20*minute, 0.9), 80.0)
	})
}
