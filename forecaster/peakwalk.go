package forecaster

import (
	"slices"

	"prism/forecaster/gate"
	"prism/forecaster/internal/simd"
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
)

// peakWalk goes from knot to knot in one direction, and poses the peak's question at each.
type peakWalk struct {
	c *Forecast
	d direction
	// These hold a row for each position from `from` through the latest knot.
	from                            int
	values, running, signals, spare []float32
	// lulls holds how far each position's upper tail lies below the highest so far, beyond its own width.
	lulls    []float32
	question gate.Question

	// soFar holds the running peak of each of the value's quantiles, and sums their sum over `steps`.
	soFar, sums gate.Row
	steps       int
	// earlierMedian is the running median at the knot before.
	earlierMedian float32
	// usualRise is how far past windows of the latest knot's length rose above their start.
	usualRise float32
	// seenBefore is the past days' median peak at the position before.
	seenBefore float32
	past       pastWindows
}

func raise(dst, x []float32) { simd.Max(dst, dst, x) }

// startWalk prepares a walk that may go as far as the given knot.
func (c *Forecast) startWalk(d direction, lastKnot int) *peakWalk {
	c.answerThrough(lastKnot)
	w := &c.walk
	w.c, w.d, w.sums, w.steps, w.seenBefore = c, d, gate.Row{}, 0, 0
	w.past.find(c, d, c.knots[min(lastKnot+1, len(c.knots)-1)].position)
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
	c.cook(w.values, w.spare, w.signals, w.from, k, earlier, later)

	w.earlierMedian, w.lulls = w.soFar[gate.Median], w.lulls[:0]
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
		signals[runningLow], signals[runningMedian], signals[runningHigh] = top[gate.Q10], top[gate.Median], top[gate.Q80]
		signals[runningHigher], signals[runningHighest] = top[gate.Q95], top[gate.Q99]
		signals[runningBandBelow], signals[runningBandAbove] = top[gate.Median]-top[gate.Q10], top[gate.Q90]-top[gate.Median]
		w.past.fill(signals, w.from+r)
	}
	w.ask(k)
}

func (w *peakWalk) ask(k int) {
	c, f, q := w.c, w.c.fit, &w.question
	sign, e := w.d.sign(), &f.extremes[w.d]
	signals, value := (*gate.Row)(last(w.signals, gate.Width)), last(w.values, gate.Width)
	lead := max(signals[gate.SignalLead], 0.3)
	peaks, rises := e.forWindow(lead / float32(f.block))
	reference, level := w.soFar[gate.Median], sign*c.analogLevel()
	q.Unit = (w.soFar[gate.Q95]-w.soFar[gate.Q20])/3 + 0.3*f.texture.movements[0] + 0.3*e.excess +
		0.1*abs(signals[pastMedian]-reference) + 0.05*(peaks[gate.Q90]-peaks[gate.Median]) + 0.02*f.dayError + smallest
	q.Usual = peaks
	w.usualRise = 0
	if f.steps >= fewestForTrend {
		w.usualRise = max(rises[gate.Q70], 0) + 2*c.jitter
	}

	lately := slices.Max(last(e.blocks, max(int(lead)/f.block, 1)))
	lastDay := slices.Max(last(e.blocks, max(f.blocksPerDay(), 12)))
	justNow := sign * c.now
	for _, v := range last(c.recent, max(int(lead), 3)) {
		justNow = max(justNow, sign*v)
	}
	levels := [...]float32{
		sign * c.now, justNow, lately, lastDay, e.highest, peaks[gate.Q20], peaks[gate.Median], peaks[gate.Q80],
		level + rises[gate.Q20], level + rises[gate.Median], level + rises[gate.Q80], reference + e.excess,
	}
	q.Primitives = q.Primitives[:0]
	for signal := runningLow; signal <= pastTouched; signal++ {
		q.Primitives = append(q.Primitives, signalTerm(signal))
	}
	for _, v := range levels {
		q.Primitives = append(q.Primitives, constant(v))
	}
	// What is added to the blend here is no slope, but the noise that a longer window gives time to peak.
	sizes := [...]float32{
		q.Unit, f.texture.lately, f.texture.typical, c.jitter, e.excess,
		peaks[gate.Q90] - peaks[gate.Median], peaks[gate.Median] - peaks[gate.Q10], rises[gate.Q90] - rises[gate.Median],
		rises[gate.Median] - rises[gate.Q10], max(e.highest-reference, 0), abs(signals[pastMedian] - reference),
	}
	q.Trends = append(q.Trends[:0], constant(0), constant(2*f.texture.lately), constant(2*c.jitter), constant(2*e.excess))
	q.Spreads = append(q.Spreads[:0], signalTerm(runningBandBelow), signalTerm(runningBandAbove), signalTerm(pastBand))
	for _, size := range sizes {
		q.Spreads = append(q.Spreads, constant(size))
	}

	facts := features{values: q.Features[:0]}
	facts.measureBy(q.Unit)
	facts.add(min(log2(lead), 11), log2(lead*float32(f.stepMs)/dayMs), max(log2(lead/float32(f.steps)), -6),
		log2(float32(f.block)), log2(float32(1+w.past.days)), float32(min(k, 3)))
	facts.sizes(sizes[1:]...)
	facts.sizes(f.dayError, c.moving, f.texture.movements[0], f.texture.movementAt(3), f.texture.movementAt(12), f.texture.detail,
		f.scatters[flat], f.scatters[dailyRefined], f.scatters[weeklyMedian], f.scatters[cycle])
	facts.from(reference, levels[:len(levels)-1]...)
	facts.from(reference, signals[pastLow:pastTouched+1]...)
	next := *signals // this knot has a say until the next, so it must know what past days did by then
	w.past.fill(&next, c.knots[min(k+1, len(c.knots)-1)].position)
	facts.from(reference, next[pastLow], next[pastMedian], next[pastLastWeek])
	facts.from(reference, w.earlierMedian, peaks[gate.Q01], peaks[gate.Q99], level+rises[gate.Q95], sign*c.levels[atDay][flat])
	for _, j := range [...]int{gate.Q01, gate.Q10, gate.Q30, gate.Q70, gate.Q80, gate.Q90, gate.Q95, gate.Q99, gate.Top} {
		facts.from(reference, w.soFar[j])
	}
	for _, j := range [...]int{gate.Q10, gate.Median, gate.Q90, gate.Q99} {
		facts.from(reference, value[j], w.sums[j]/float32(w.steps))
	}
	q.Features = facts.values
}
