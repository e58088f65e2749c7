package forecaster_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"prism/forecaster"
	"prism/forecaster/calendar"
	"prism/forecaster/grid"
)

// withJob is a level of about 100 with a job of one step, which runs at some period and adds 10 to the mean.
func (t trial) withJob(stepMs, every int64) metric {
	shift := t.Int64N(every)
	return t.noisy(0.1, func(at int64) float64 {
		if (at+shift)%every < stepMs {
			return 100 + 10*float64(every)/float64(stepMs)
		}
		return 100
	})
}

// assertEveryStepCounts holds the mean over some days, from a random time ahead, to that of the forecast at each step.
func (t trial) assertEveryStepCounts(c *forecaster.Forecast, stepMs, fromMs int64, tolerance float64) {
	// The days begin and end with a cell, and each step stands for the time around it.
	first := grid.Anchor(t.now, stepMs) + grid.Ceil(fromMs, 12*hour) - t.now
	aheadMs := make([]int64, 15*day/stepMs)
	for i := range aheadMs {
		aheadMs[i] = first + int64(i)*stepMs
	}
	values := make([]float64, len(aheadMs))
	for _, level := range []float64{0.5, 0.85} {
		c.Quantiles(values, aheadMs, []float64{level})
		assert.InDelta(t, stat.Mean(values, nil), c.MeanOfQuantile(first-stepMs/2, first+15*day-stepMs/2, level), tolerance, level)
	}
}

func TestFarAheadNoStepOfAJobIsLost(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	few(t, 2, func(t trial) {
		every := []int64{20 * minute, 47*minute + 30*second, hour, 95 * minute, 4 * hour, day}[t.IntN(6)]
		// The window holds a change of the clocks.
		t.now = time.Date(2026, time.October, 15, 0, 0, 0, 0, time.UTC).UnixMilli() + t.Int64N(day)
		h, tail := observe(t.withJob(step, every), t.now, 10*day, step)
		c, err := forecaster.Shipped().In(berlin).Fit(h).At(tail)
		require.NoError(t, err)
		t.assertEveryStepCounts(c, step, t.duration(hour, 9*day), 0.05)
	})
}

func TestFarAheadResetsCountAtEveryStep(t *testing.T) {
	few(t, 5, func(t trial) {
		every := []int64{hour, 4 * hour, 7 * hour, day}[t.IntN(4)]
		c := t.forecast(t.noisy(0.05, func(at int64) float64 { return 100 + 100*float64(at%every)/float64(every) }), 10*day)
		t.assertEveryStepCounts(c, step, t.duration(hour, 20*day), 0.05)
	})
}

func TestFarAheadALongHistorysJobCounts(t *testing.T) {
	few(t, 10, func(t trial) {
		// A level that wanders leaves most of the weight to the long-range model.
		job, wave := t.withJob(3*step, day), t.dailyWave()
		_, c := t.extended(func(at int64) float64 { return job(at) + 5*wave(at/17) + 3*wave(at/5) }, 100*day)
		t.assertEveryStepCounts(c, 3*step, 20*day, 0.5)
	})
}

func TestFarAheadAShortEventCountsForAsLongAsItLasts(t *testing.T) {
	few(t, 4, func(t trial) {
		start := t.now + 20*day + t.Int64N(day)
		sale := calendar.Entry{Name: "sale", Kind: calendar.Factor, Amount: 100, StartMs: start, EndMs: start + 30*minute}
		c := t.forecastWith(t.noisy(1, func(int64) float64 { return 100 }), week, step, sale)
		t.assertEveryStepCounts(c, step, 10*day, 0.05)
	})
}

func TestAQuietGapIsFoundDaysAhead(t *testing.T) {
	few(t, 6, func(t trial) {
		gap := (t.now + 3*day + t.Int64N(3*day)) / hour * hour
		c := t.forecast(t.noisy(1, func(at int64) float64 {
			return 100 - 50*math.Floor(float64((at-gap-2*hour+10*week)%week)/float64(week-2*hour))
		}), 4*week)
		assert.InDelta(t, seconds(gap-t.now), c.SecondsUntilQuietest(week, 2*hour), seconds(step))
	})
}
