package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// The signals that a peak's quantiles are made of: the running peaks of the value's own quantiles,
// and the peaks of the same window on past days.
const (
	runningLow = gate.FirstFreeSignal + iota
	runningMedian
	runningHigh
	runningHigher
	runningHighest
	pastLow
	pastMedian
	pastHigh
	pastLastWeek
	pastRelevelled
	pastTouched
	runningBandBelow
	runningBandAbove
	pastBand

	// runningHidden is the running peak of the median with what recurs between the grid's points.
	// It takes the place of the lead, which no term of a peak needs.
	runningHidden = gate.SignalLead
)

// peakWalk goes from knot to knot in one direction, and poses the peak's question at each.
type peakWalk struct {
	c *Forecast
	d direction
	// These hold a row for each position from `from` through the latest knot.
	from                            int
	values, running, signals, spare []float32
	question                        gate.Question
	asked                           peakFacts

	// soFar holds the running peak of each of the value's quantiles, and sums their sum over `steps`.
	soFar, sums gate.Row
	steps       int
	// earlierMedian is the running median at the knot before.
	earlierMedian float32
	// lulls holds how far each position's upper tail lies below the highest so far, beyond its own width.
	lulls []float32
	// seenBefore is the peak that past days and the decomposition had reached at the position before.
	seenBefore float32
	// hiddenSoFar and pathSoFar are the running peaks of the median and of the decomposition, with what recurs between points.
	hiddenSoFar, pathSoFar float32
	// tries holds, for each position, how many steps so far have come within the noise of hiddenSoFar.
	tries []float32
	tried float32
	// trust is the decomposition's share of the peak, up to the latest knot.
	trust float32
	past  pastWindows
	rules peakRules
}

func raise(dst, x []float32) { simd.Max(dst, dst, x) }

// startWalk prepares a walk that may go as far as the given knot.
func (c *Forecast) startWalk(d direction, lastKnot int) *peakWalk {
	c.answerThrough(lastKnot)
	w := &c.walk
	w.c, w.d, w.sums, w.steps, w.seenBefore, w.tried = c, d, gate.Row{}, 0, 0, 0
	w.hiddenSoFar, w.pathSoFar = d.sign()*c.now, d.sign()*c.now
	w.past.find(c, d, c.knots[min(lastKnot+1, len(c.knots)-1)].position)
	w.rules = w.findRules()
	return w
}

// advance moves on to knot k, from the one before it.
func (w *peakWalk) advance(k int) {
	c := w.c
	w.from = c.first - 1
	if k > 0 {
		w.from = c.knots[k-1].position + 1
	}
	count := c.knots[k].position - w.from + 1
	for _, rows := range [...]*[]float32{&w.values, &w.running, &w.signals, &w.spare} {
		*rows = slices.Grow((*rows)[:0], count*gate.Width)[:count*gate.Width]
	}
	clear(w.signals)
	c.signals(w.signals, w.from)
	earlier, later := c.valueRecipes(k)
	c.applyRecipes(w.values, w.spare, w.signals, w.from, k, earlier, later)

	w.earlierMedian, w.lulls, w.tries = w.soFar[gate.Median], w.lulls[:0], w.tries[:0]
	for r := range count {
		value, signals := (*gate.Row)(w.values[r*gate.Width:]), (*gate.Row)(w.signals[r*gate.Width:])
		if w.d == downwards {
			for j := range gate.Median + 1 {
				value[j], value[gate.Top-j] = -value[gate.Top-j], -value[j]
			}
		}
		if w.steps++; w.steps == 1 {
			w.soFar, w.earlierMedian = *value, value[gate.Median]
		}
		raise(w.soFar[:], value[:])
		simd.Mix(w.sums[:], 1, w.sums[:], 1, value[:])
		copy(w.running[r*gate.Width:], w.soFar[:])

		top := &w.soFar
		w.lulls = append(w.lulls, max(top[gate.Q99]-2*value[gate.Q99]+value[gate.Median], 0))
		var between float32
		if w.from+r >= c.first {
			between = c.path.BetweenAt(int(w.d), w.from+r)
		}
		rise := (value[gate.Median] + between - w.hiddenSoFar) / c.path.Record.Noise
		w.tried = w.tried*vec.Clamp(1-rise, 0, 1) + vec.Clamp(1+rise/2, 0, 1)
		w.tries = append(w.tries, w.tried)
		w.hiddenSoFar = max(w.hiddenSoFar, value[gate.Median]+between)
		w.pathSoFar = max(w.pathSoFar, w.d.sign()*signals[decomposed]+between)
		signals[runningHidden] = w.hiddenSoFar
		signals[runningLow], signals[runningMedian], signals[runningHigh] = top[gate.Q10], top[gate.Median], top[gate.Q80]
		signals[runningHigher], signals[runningHighest] = top[gate.Q95], top[gate.Q99]
		signals[runningBandBelow], signals[runningBandAbove] = top[gate.Median]-top[gate.Q10], top[gate.Q90]-top[gate.Median]
		w.past.fill(signals, w.from+r)
	}
	w.ask(k)
	w.trust = w.asked.trust() * w.asked.standsOut()
}
