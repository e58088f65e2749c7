// Package capacity turns a forecast of demand into what a buyer needs: how much, when what is there
// runs short, and how much to reserve at what bill.
package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"prism/forecaster"
	"prism/forecaster/grid"
)

const (
	hourMs = 3_600_000
	dayMs  = 24 * hourMs
	weekMs = 7 * dayMs
)

// Band is a median with the 0.1 and 0.9 quantiles around it.
type Band struct {
	Low   float64 `json:"low"`
	Value float64 `json:"value"`
	High  float64 `json:"high"`
}

// bandOf takes a figure at each of a band's places among the levels.
func bandOf(figure func(at int) float64) Band {
	value := figure(medianAt)
	return Band{min(figure(lowAt), value), value, max(figure(highAt), value)}
}

func (b Band) at(at int) float64 {
	return [...]float64{lowAt: b.Low, medianAt: b.Value, highAt: b.High}[at]
}

func (b Band) times(factor float64) Band {
	return Band{b.Low * factor, b.Value * factor, b.High * factor}
}

// Demand is a forecast up to a horizon. It is valid for as long as the forecast is, and times count
// from its origin.
type Demand struct {
	forecast          *forecaster.Forecast
	horizonMs, stepMs int64
	// found is the forecast's own spread, from one step on. Planned is the same under any stated
	// growth, which stretches each time's band by its scale.
	found, planned spread
	scales         []float64
	// peaks is the spread of the highest demand up to each time.
	peaks spread
}

// stepMsFor is how often a forecast is looked at: every hour or, over a few days, every five minutes.
func stepMsFor(horizonMs int64) int64 {
	if horizonMs <= weekMs {
		return hourMs / 12
	}
	return hourMs
}

// Points is about how many values a Demand reads off its forecast.
func Points(horizonMs int64) int { return len(levels) * int(horizonMs/stepMsFor(horizonMs)) }

// NewDemand reads a forecast up to a horizon.
func NewDemand(forecast *forecaster.Forecast, horizonMs int64) *Demand {
	d := &Demand{forecast: forecast, horizonMs: horizonMs, stepMs: stepMsFor(horizonMs)}
	aheadMs := make([]int64, grid.Ceil(horizonMs, d.stepMs)/d.stepMs)
	for i := range aheadMs {
		aheadMs[i] = d.aheadMs(i)
	}
	d.found = make(spread, len(aheadMs)*len(levels))
	forecast.Quantiles(d.found, aheadMs, levels)
	d.peaks = make(spread, len(d.found))
	forecast.Peaks(d.peaks, aheadMs, levels)
	d.planned, d.scales = d.found, slices.Repeat([]float64{1}, len(aheadMs))
	return d
}

func (d *Demand) aheadMs(i int) int64 { return min(int64(i+1)*d.stepMs, d.horizonMs) }

// Stretch is the demand from one time to a later one.
type Stretch struct {
	// Mean and Peak are in the series' units, and Hours is the mean times the stretch's hours.
	Mean, Peak, Hours Band

	spread spread
	first  int
	hours  float64
	// passing is the share of each time's band that averages out over the stretch.
	passing float64
}

// Between describes a stretch within the horizon.
func (d *Demand) Between(fromMs, toMs int64) Stretch {
	s := d.meanBetween(fromMs, toMs)
	s.hours = float64(toMs-fromMs) / hourMs
	s.Hours = s.Mean.times(s.hours)
	scale := stat.Mean(d.scales[s.first:][:s.spread.times()], nil)
	s.Peak = bandOf(func(at int) float64 {
		// Noise and bursts lift a peak as far above the highest quantile as they do in a first stretch of this length.
		times := s.spread.times()
		excess := d.peaks.row(times - 1)[at] - slices.Max(d.found.between(0, times).column(at))
		highest := slices.Max(s.spread.column(at))
		peak := highest + scale*max(excess, 0)
		if scale == 1 {
			peak = min(peak, d.peaks.row(s.first + times - 1)[at])
		}
		return max(peak, highest, s.Mean.at(at))
	})
	return s
}

func (d *Demand) meanBetween(fromMs, toMs int64) Stretch {
	from := int(fromMs / d.stepMs)
	to := max(int(grid.Ceil(toMs, d.stepMs)/d.stepMs), from+1)
	s := Stretch{spread: d.planned.between(from, to), first: from}
	meanOf := func(rows spread, at int) float64 { return stat.Mean(rows.column(at), nil) }
	planned, found, scale := meanOf(s.spread, medianAt), meanOf(d.found.between(from, to), medianAt), stat.Mean(d.scales[from:to], nil)
	s.Mean = bandOf(func(at int) float64 {
		return planned - scale*found + scale*d.forecast.AverageBetween(fromMs, toMs, levels[at])
	})
	if width := meanOf(s.spread, highAt) - meanOf(s.spread, lowAt); width > 0 {
		lasting := (s.Mean.High - s.Mean.Low) / width
		s.passing = math.Sqrt(max(1-lasting*lasting, 0))
	}
	return s
}

// future is the stretch's spread if its mean turns out at one place of its band.
func (s Stretch) future(at int) spread { return s.spread.given(s.Mean.at(at), s.passing) }

// Needed is the capacity that demand fits in for a share of the stretch's time.
func (s Stretch) Needed(serviceLevel float64) Band {
	return bandOf(func(at int) float64 { return min(s.future(at).quantile(serviceLevel), s.Peak.at(at)) })
}

// RunsShort finds the first week in which demand fits a capacity for less than a share of the time,
// and gives the first time in it that demand is beyond. That is early if the week is as busy as one in ten
// futures have it, and expected if it is as busy as the median. Either is -1 if no week runs short.
func (d *Demand) RunsShort(capacity, serviceLevel float64) (earlyMs, expectedMs int64) {
	first := func(at int) int64 {
		for toMs := int64(0); toMs < d.horizonMs; {
			// The last week ends at the horizon, and is whole too.
			toMs = min(toMs+weekMs, d.horizonMs)
			week := d.meanBetween(max(toMs-weekMs, 0), toMs)
			future := week.future(at)
			if future.shareWithin(capacity) >= serviceLevel {
				continue
			}
			for i := range future.times() {
				if future.between(i, i+1).shareWithin(capacity) < serviceLevel {
					return d.aheadMs(week.first + i)
				}
			}
		}
		return -1
	}
	earlyMs, expectedMs = first(highAt), first(medianAt)
	if earlyMs < 0 || expectedMs >= 0 && expectedMs < earlyMs {
		earlyMs = expectedMs
	}
	return earlyMs, expectedMs
}

// Highs gives the highest that each quantile of the band gets in each of some equal steps.
func (d *Demand) Highs(stepMs int64) (low, median, high []float64) {
	highest := func(at int) (values []float64) {
		for chunk := range slices.Chunk(d.planned.column(at), int(max(stepMs/d.stepMs, 1))) {
			values = append(values, slices.Max(chunk))
		}
		return values
	}
	return highest(lowAt), highest(medianAt), highest(highAt)
}
