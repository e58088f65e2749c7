package forecaster_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"prism/forecaster"
	"prism/forecaster/grid"
)

// disk is a volume seen either as bytes used or as bytes available.
type disk struct {
	trial
	capacity float64
	avail    bool
}

func (t trial) disk() disk { return disk{t, t.size(1e9, 1e14), t.IntN(2) == 0} }

// forecast takes the share of the disk in use.
func (d disk) forecast(used metric, age int64) *forecaster.Forecast {
	return d.trial.forecast(func(timeMs int64) float64 {
		if d.avail {
			return d.capacity * (1 - used(timeMs))
		}
		return d.capacity * used(timeMs)
	}, age)
}

func (d disk) secondsUntilFull(c *forecaster.Forecast, windowMs int64) float64 {
	if d.avail {
		return c.SecondsUntilBelow(windowMs, 0, 0.5)
	}
	return c.SecondsUntilAbove(windowMs, d.capacity, 0.5)
}

// progress goes from 0 at `from` to 1 at `to`, and stays there.
func progress(timeMs, from, to int64) float64 {
	return min(max(float64(timeMs-from)/float64(to-from), 0), 1)
}

func TestASteadyDiskIsFullOnTime(t *testing.T) {
	property(t, func(t trial) {
		d, left := t.disk(), t.duration(2*hour, 4*week)
		age := t.duration(max(left/2, day), 4*week)
		perMs := t.between(0.3, 0.9) / float64(age+left)
		noise := perMs * float64(left) * t.size(1e-5, 0.01)
		used := t.noisy(noise, func(at int64) float64 { return 1 - perMs*float64(t.now+left-at) })
		require.InEpsilon(t, seconds(left), d.secondsUntilFull(d.forecast(used, age), 8*week), 0.1)
	})
}

func TestAFinishedWriteIsAStep(t *testing.T) {
	property(t, func(t trial) {
		d, end := t.disk(), t.now-t.duration(2*minute, 3*hour)
		before, written := t.between(0.2, 0.6), t.between(0.03, 0.3)
		used := t.noisy(t.size(1e-7, 1e-3), func(at int64) float64 { return before + written*progress(at, end-20*minute, end) })
		require.Equal(t, math.Inf(1), d.secondsUntilFull(d.forecast(used, t.duration(day, 4*week)), day))
	})
}

func TestARunawayWriterFillsTheDisk(t *testing.T) {
	property(t, func(t trial) {
		d, start, left := t.disk(), t.now-t.duration(30*minute, 3*hour), t.duration(30*minute, 8*hour)
		before := t.between(0.2, 0.6)
		used := t.noisy(t.size(1e-7, 1e-4), func(at int64) float64 { return before + (1-before)*progress(at, start, t.now+left) })
		require.InEpsilon(t, seconds(left), d.secondsUntilFull(d.forecast(used, t.duration(day, 4*week)), day), 0.25)
	})
}

func TestASawtoothNeverFillsAndItsTeethAreForecast(t *testing.T) {
	estimate(t, func(t trial) {
		d := t.disk()
		period := []int64{2 * hour, 6 * hour, day, week, t.duration(2*hour, 3*day)}[t.IntN(5)]
		low, height, shift := t.between(0.1, 0.4), t.between(0.2, 0.45), t.Int64N(period)
		teeth := func(at int64) float64 { return low + height*float64((at+shift)%period)/float64(period) }
		used, age := t.noisy(height*t.size(1e-4, 0.02), teeth), t.duration(min(max(5*period, day), 4*week-1), 4*week)
		require.Equal(t, math.Inf(1), d.secondsUntilFull(d.forecast(used, age), 2*week))
		// A flat forecast would miss by a quarter of the height.
		require.Less(t, t.meanMiss(t.forecast(used, age), teeth, 0, max(2*period, day)), 0.08*height)
	})
}

func TestANewNodePullingImagesIsNoAlarm(t *testing.T) {
	property(t, func(t trial) {
		d, start := t.disk(), t.now-t.duration(4*minute, 10*minute)
		end, pulled := start+t.duration(minute, 9*minute), t.between(0.05, 0.3)
		c := d.forecast(t.noisy(1e-5, func(at int64) float64 { return 0.1 + pulled*progress(at, start, end) }), 10*minute)
		require.Equal(t, math.Inf(1), d.secondsUntilFull(c, day))
		require.True(t, c.Diagnosis().Short)
	})
}

func TestAFlatOrShrinkingDiskIsNeverFull(t *testing.T) {
	property(t, func(t trial) {
		d, age := t.disk(), t.duration(6*hour, 4*week)
		level, freed := t.between(0.1, 0.6), float64(t.IntN(2))*t.size(0.001, 0.3)
		used := t.noisy(float64(t.IntN(2))*t.size(1e-6, 1e-3), func(at int64) float64 { return level + freed*float64(t.now-at)/float64(age) })
		c := d.forecast(used, age)
		require.Equal(t, math.Inf(1), d.secondsUntilFull(c, t.duration(day, 52*week)))
		require.False(t, c.Diagnosis().Short)
	})
}

func TestASeriesThatKeepsFallingBackAtRandomDoesNotClimbForDays(t *testing.T) {
	estimate(t, func(t trial) {
		level, values := 0.0, make([]float64, 14*288)
		for i := range values {
			if level += t.ExpFloat64(); t.Float64() < 0.02 {
				level = 0
			}
			values[i] = 100 + level
		}
		record, window := grid.Even(step, t.now, values), grid.NewWindow(0, 0)
		c := t.forecastFrom(record.History(window, t.now), record.Tail(window, t.now))
		require.Less(t, c.Quantile(5*day, 0.5), record.Quantile(1))
	})
}

func TestASawtoothsBandDoesNotGrowWithItsSlope(t *testing.T) {
	property(t, func(t trial) {
		every := []int64{hour, 4 * hour, 7 * hour, day}[t.IntN(4)]
		c := t.forecast(t.noisy(t.size(0.05, 2), func(at int64) float64 { return 100 + 100*float64(at%every)/float64(every) }), t.duration(10*day, 4*week))
		require.Less(t, c.Quantile(30*day, 0.9), 350.0)
		require.Less(t, c.Peak(90*day, 0.9), 400.0)
	})
}
