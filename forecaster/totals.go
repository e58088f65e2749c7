package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/days"
)

const (
	// unseenLasting is the share of the band that lasts even where no error ever has, for changes that the history does not show.
	unseenLasting = 0.15
	// luckShare is how much of the past windows' scatter is not in the value's own band already.
	luckShare = 0.75
)

// lastingOver is the share of the value's band that stays in the band of a mean over so many steps.
// The gate's history shows few windows of weeks, so for those a long one takes over.
func (c *Forecast) lastingOver(steps float64, habit *windowHabit) float64 {
	lasting := unseenLasting + (1-unseenLasting)*float64(habit.lasting)
	if c.layer == nil {
		return lasting
	}
	v, windowMs := &c.layer.far, steps*float64(c.fit.StepMs)
	if v.long == nil {
		v = &c.layer.near
	}
	if v.long == nil {
		return lasting
	}
	share := v.calm * days.Ramp(windowMs, LongLeadMs, 2*LongLeadMs)
	return lasting + share*(max(v.long.Lasting(windowMs/dayMs), unseenLasting)-lasting)
}

// average is a quantile of the mean between two places, for the level that the course follows.
// Quantiles do not add: errors partly cancel, which narrows the band, and spikes too rare for the
// median still count, which moves and widens it.
func (o *course) average(from, to float64) float64 {
	means, habit := o.means(from, to), o.c.fit.habitFor(to-from)
	middle := means.median
	for shape, weight := range o.shapeWeights(from, to) {
		middle += float64(weight * habit.lifts[shape])
	}
	lasting := o.c.lastingOver(to-from, &habit)
	if start := o.c.place(0); from > start {
		lasting = max(lasting, o.c.lastingOver(to-start, new(o.c.fit.habitFor(to-start))))
	}
	away := math.Hypot(lasting*(means.other-means.median), luckShare*o.rank.in(&habit.luck))
	return middle + math.Copysign(away, o.level-0.5)
}

// withinExtremes brings a mean from the start to a time ahead within that level's trough and peak,
// which another network gives. A peak only grows, so its walk mostly ends after a few steps.
func (o *course) withinExtremes(z float64, aheadMs int64) float64 {
	c := o.c
	m := c.moment(aheadMs)
	for d, r := range [...]rank{upwards: o.rank, downwards: rankOf(1 - o.level)} {
		sign, peak := float64(direction(d).sign()), math.Inf(-1)
		// No peak is below the present or the value's own quantile, which mostly spares the walk.
		present := sign * c.inUnits(c.confirmed(direction(d)))
		if present >= sign*z || o.furthest(direction(d), m.position) >= sign*z {
			continue
		}
		c.walkPeaks(direction(d), m.end(), func(position int, row *gate.Row) bool {
			if position > m.position {
				peak += m.past * (r.in(row) - peak)
			} else {
				peak = r.in(row)
			}
			return peak < sign*z
		})
		z = sign * min(sign*z, max(peak, present))
	}
	return z
}

// Average is the level-quantile of the series' mean over the window after the origin.
func (c *Forecast) Average(windowMs int64, level float64) float64 {
	return c.AverageBetween(0, windowMs, level)
}

// AverageBetween is the level-quantile of the series' mean from one time ahead to a later one.
func (c *Forecast) AverageBetween(fromMs, toMs int64, level float64) float64 {
	from, to := c.place(fromMs), c.place(toMs)
	if to <= from {
		return c.Quantile(toMs, level)
	}
	o := c.follow(from, level, widestCellMs)
	z := o.average(from, to)
	if fromMs == 0 {
		z = o.withinExtremes(z, toMs)
	}
	return c.bounded(z)
}

// bisect returns the place between two others from which a condition holds, or the later of them.
func bisect(low, high float64, holds func(float64) bool) float64 {
	for range 24 {
		if middle := (low + high) / 2; holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// Trough is the level-quantile of the lowest value in the window after the origin.
func (c *Forecast) Trough(windowMs int64, level float64) float64 {
	trough := c.peakRow(downwards, windowMs)
	return min(c.bounded(-rankOf(1-level).in(&trough)), c.confirmed(downwards))
}

// SecondsUntilSpent is the time until the series, a rate per second, has added up to the amount with
// the given probability: 0 if the amount is not above 0, and +Inf if that time lies beyond the window.
func (c *Forecast) SecondsUntilSpent(windowMs int64, amount, probability float64) float64 {
	if amount <= 0 {
		return 0
	}
	start := c.place(0)
	o := c.follow(start, 1-probability, widestCellMs)
	average := func(ms float64) float64 { return o.average(start, start+ms/float64(c.fit.StepMs)) }
	// The search extends the course as it goes, but the gate answers faster for many knots at once.
	firstRate := max(c.bounded(average(float64(min(windowMs, dayMs)))), 0)
	o.reach(c.place(int64(min(1000*amount/firstRate, float64(windowMs)))))
	ms := firstTime(windowMs, c.fit.StepMs, func(ms float64) bool { return c.bounded(average(ms))*ms/1000 >= amount })
	// The extremes take long to find and seldom matter, so they enter the search only if they do where it ended.
	if end := min(ms, float64(windowMs)); c.bounded(o.withinExtremes(average(end), int64(end))) != c.bounded(average(end)) {
		ms = firstTime(windowMs, windowMs, func(ms float64) bool {
			return c.bounded(o.withinExtremes(average(ms), int64(ms)))*ms/1000 >= amount
		})
	}
	return ms / 1000
}

// firstTime returns when a condition first holds in a window, or +Inf. It looks at times that grow
// from the first by an eighth, since a rate that turns negative can undo a total.
func firstTime(windowMs, firstMs int64, holds func(ms float64) bool) float64 {
	for before, ms := 0.0, float64(firstMs); before < float64(windowMs); before, ms = ms, ms*9/8 {
		if ms = min(ms, float64(windowMs)); holds(ms) {
			return bisect(before, ms, holds)
		}
	}
	return math.Inf(1)
}

// SecondsUntilQuietest is the time until the start of the stretch, of the given length and within the
// window, with the lowest expected mean. Of equal stretches it is the first.
func (c *Forecast) SecondsUntilQuietest(windowMs, lengthMs int64) float64 {
	// The mean lies above the median as far as the upper tail is long, which is what a quiet stretch must not have.
	const upperLevel, upperWeight = 0.9, 0.2
	// A stretch starts where a cell does, and spans at least this many.
	const fewestCells = 12
	start, stepMs := c.place(0), float64(c.fit.StepMs)
	o, length, latest := c.follow(start, upperLevel, lengthMs/fewestCells), float64(lengthMs)/stepMs, c.place(max(windowMs-lengthMs, 0))
	o.reach(latest + length)
	quietest, lowest, end := start, math.Inf(1), 1
	for i := range len(o.pieces) - 1 {
		from := min(o.pieces[i].place, latest)
		for end < len(o.pieces)-1 && o.pieces[end].place < from+length {
			end++
		}
		before, after := o.pieces[i].sumsAt(from), o.pieces[end].sumsAt(from+length)
		median, upper := after.median-before.median, after.other-before.other
		if mean := (median + upperWeight*(upper-median)) / length; mean < lowest-1e-6 {
			quietest, lowest = from, mean
		}
		if from == latest {
			break
		}
	}
	if quietest > start {
		quietest = min(math.Ceil(quietest), latest)
	}
	return math.Round((quietest-start)*stepMs) / 1000
}
