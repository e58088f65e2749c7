package forecaster

import (
	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
)

// The track record replays simple stand-ins for the primitives over the block medians. Each is a
// family's shape, known from earlier blocks alone, plus its residual smoothed over some span.
const (
	flatFamily = iota
	slopedFamily
	yesterdayFamily
	dailyFamily
	weeklyFamily
	mixedFamily
	familyCount
)

// The errors kept for each family: by the residual's smoothing over the long run, and then lately.
const (
	fromLatest = iota
	fromHours
	fromDay
	fromWeek
	latelyFromLatest
	latelyFromDay
	errorsPerFamily
)

var (
	// levelSpans are those of fromHours, fromDay and fromWeek, in blocks.
	levelSpans = [3]int{4, 16, 100}
	// recordLags are in blocks too.
	recordLags = [...]int{1, 2, 3, 5, 8, 12, 17, 24, 36, 60, 110, 250}
)

type errorTable [familyCount][errorsPerFamily]float32

// trackRecord holds mean absolute errors at the first few recordLags, as many as the history shows.
type trackRecord []errorTable

func (x *series) replay(slope float32) trackRecord {
	day := x.blocksPerDay()
	levels := last(x.medians, max(672, 9*day))
	n := len(levels)
	lags := 1
	for lags < len(recordLags) && recordLags[lags] <= n/2 {
		lags++
	}
	record := make(trackRecord, lags)
	if n < 2 {
		return record
	}
	// The first day has no shape to go by, and so says nothing of how the families differ.
	start := 0
	if n >= 2*day {
		start = day
	}
	for family, residual := range x.familyResiduals(levels, slope) {
		residual = residual[start:]
		means := x.smooth(residual, levelSpans)
		for span, smoothed := range [...][]float32{fromLatest: residual, fromHours: means[0], fromDay: means[1], fromWeek: means[2]} {
			for l := range record {
				lag := min(recordLags[l], len(residual)-1)
				actual := residual[lag:]
				miss := func(latest int) float32 {
					from := max(len(actual)-latest, 0)
					return meanDistance(actual[from:], smoothed[from:])
				}
				errors := &record[l][family]
				errors[span] = miss(n)
				switch span {
				case fromLatest:
					errors[latelyFromLatest] = miss(64)
				case fromDay:
					errors[latelyFromDay] = miss(64)
				}
			}
		}
	}
	return record
}

// familyResiduals returns the levels less each family's shape.
func (x *series) familyResiduals(levels []float32, slope float32) (residuals [familyCount][]float32) {
	day := x.blocksPerDay()
	// earlierPeriods averages the periods before each one, starting from a fallback.
	earlierPeriods := func(fallback []float32, period, memory int) []float32 {
		usual := x.clone(fallback)
		for start := period; start < len(levels); start += period {
			rate := 1 / float32(min(start/period, memory))
			simd.Mix(usual[start:min(start+period, len(levels))], 1-rate, usual[start-period:], rate, levels[start-period:])
		}
		return usual
	}
	none := x.floats(len(levels))
	daily := earlierPeriods(none, day, 8)
	weekly := earlierPeriods(daily, 7*day, 3)
	mixed := x.floats(len(levels))
	simd.Mix(mixed, 0.5, daily, 0.5, weekly)
	residuals = [familyCount][]float32{yesterdayFamily: earlierPeriods(none, day, 1), dailyFamily: daily, weeklyFamily: weekly, mixedFamily: mixed}
	for _, usual := range residuals[yesterdayFamily:] {
		simd.Mix(usual, 1, levels, -1, usual)
	}
	residuals[flatFamily], residuals[slopedFamily] = levels, x.withoutSlope(levels, slope*float32(x.block))
	if len(levels) < 2*day {
		for family := yesterdayFamily; family < familyCount; family++ {
			residuals[family] = levels
		}
	}
	return residuals
}

// at interpolates the errors at a lag in blocks, and says how many times the longest known lag that is.
func (r trackRecord) at(lag float32) (errors errorTable, beyond float32) {
	below := 0
	for below+1 < len(r) && float32(recordLags[below+1]) <= lag {
		below++
	}
	if below+1 == len(r) || lag <= 1 {
		return r[below], max(1, lag/float32(recordLags[below]))
	}
	past := (lag - float32(recordLags[below])) / float32(recordLags[below+1]-recordLags[below])
	for family := range errors {
		for i := range errors[family] {
			errors[family][i] = (1-past)*r[below][family][i] + past*r[below+1][family][i]
		}
	}
	return errors, 1
}

// best is the smallest long-run error.
func (t *errorTable) best() float32 {
	best := t[0][0]
	for family := range t {
		for _, e := range t[family][:latelyFromLatest] {
			if e < best {
				best = e
			}
		}
	}
	return best
}

// stepLags are the lags, in steps, at which movement is measured at full resolution.
var stepLags = [...]int{1, 2, 3, 4, 6, 12}

// texture describes what happens within blocks, which the track record cannot see.
type texture struct {
	// movements follows stepLags. lately and typical are the mean over the last day and the median, at lag 1.
	movements       [len(stepLags)]float32
	lately, typical float32
	// detail is the mean distance of a point from its block's median.
	detail float32
	// usual holds the quantiles of the last week's points.
	usual gate.Row
}

func (x *series) findTexture(f *features) (t texture) {
	week := last(x.z, max(7*x.day, 336))
	for i, lag := range stepLags {
		t.movements[i] = movement(last(week, 2016), lag)
	}
	t.lately = movement(last(x.z, 24*x.block), 1)

	detail := x.clone(last(x.z, min(len(x.medians), 14*max(x.blocksPerDay(), 12))*x.block))
	for b, level := range last(x.medians, len(detail)/x.block) {
		block := detail[b*x.block:][:x.block]
		for i := range block {
			block[i] -= level
		}
	}
	t.detail = meanDistance(detail, x.floats(len(detail)))

	const value, move, rise, dayValue, longValue = 0, 1, 2, 3, 4
	sample := x.columns(min(len(week), simd.MaxSortRows/2), longValue+1)
	spread := func(z []float32, r int) int { return len(z) - 1 - r*sampleStride(len(z), sample.rows)%len(z) }
	var still, rising float32
	for r := range sample.rows {
		i, row := spread(week, r), sample.row(r)
		change := week[i] - week[max(i-1, 0)]
		row[value], row[move], row[rise] = week[i], abs(change), change
		day := last(x.z, max(x.day, 24))
		row[dayValue], row[longValue] = day[spread(day, r)], x.z[spread(x.z, r)]
		still += float32(index(change == 0))
		rising += float32(index(change > 0))
	}
	sample.sort()
	at := func(level float64) []float32 { return sample.quantile(x.floats(sample.width), level) }
	for j, level := range gate.Levels {
		t.usual[j] = at(level)[value]
	}
	low, middle, high := at(0.1), at(0.5), at(0.9)
	t.typical = middle[move]

	f.add(still/float32(sample.rows), rising/float32(sample.rows))
	f.sizes(t.movements[:]...)
	f.sizes(t.lately, t.typical, t.detail, high[move], at(0.99)[rise], -at(0.01)[rise])
	f.sizes(high[dayValue]-middle[dayValue], middle[dayValue]-low[dayValue], high[longValue]-middle[longValue], middle[longValue]-low[longValue])
	f.differences(middle[dayValue]-middle[value], middle[longValue]-middle[value])
	// Detail that repeats is worth forecasting; a ratio near 0.5 means that it is noise.
	for _, lag := range [...]int{x.block, x.day, 7 * x.day} {
		ratio := float32(0.5)
		if lag < len(detail) {
			ratio = log2((movement(detail, lag) + 1e-9) / (t.detail + 1e-9))
		}
		f.add(clamp(ratio, -3, 2))
	}
	return t
}
