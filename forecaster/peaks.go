package forecaster

import (
	"math"

	"prism/forecaster/gate"
	"prism/forecaster/internal/vec"
)

// peakRow returns the quantiles of the highest value in a window, in the model's units with the direction's sign.
func (c *Forecast) peakRow(d direction, windowMs int64) (peak gate.Row) {
	m := c.moment(windowMs)
	c.walkPeaks(d, m.end(), func(position int, row *gate.Row) bool {
		if position == m.position {
			peak = *row
		} else if position > m.position {
			for j := range peak {
				peak[j] += float32(m.past) * (row[j] - peak[j])
			}
		}
		return true
	})
	return peak
}

// confirmed is how far the present value goes in a direction: at most one usual move beyond the reading before it.
func (c *Forecast) confirmed(d direction) float64 {
	if len(c.readings) < 2 {
		return c.present
	}
	sign, latest := float64(d.sign()), vec.Last(c.readings, 2)
	jump := sign*(latest[1].Value-latest[0].Value) - float64(c.fit.Texture.Typical)*c.units.Scale
	limits := c.limits()
	return vec.Clamp(c.present-sign*max(jump, 0), max(limits.Low, -math.MaxFloat64), min(limits.High, math.MaxFloat64))
}

// Peak is the level-quantile of the highest value in the window, which begins with the confirmed present.
func (c *Forecast) Peak(windowMs int64, level float64) float64 {
	peak := c.peakRow(upwards, windowMs)
	return max(c.bounded(rankOf(level).in(&peak)), c.confirmed(upwards))
}

// BurstProbability is the probability that the series reaches the threshold in the window.
func (c *Forecast) BurstProbability(windowMs int64, threshold float64) float64 {
	if threshold <= max(c.confirmed(upwards), c.limits().Low) {
		return 1
	}
	if threshold > c.limits().High {
		return 0
	}
	peak, z := c.peakRow(upwards, windowMs), (threshold-c.units.Centre)/c.units.Scale
	for j := range gate.Levels {
		if float64(peak[j]) < z {
			continue
		}
		if j == 0 {
			return 1
		}
		past := (z - float64(peak[j-1])) / (float64(peak[j]) - float64(peak[j-1]))
		return 1 / (1 + math.Exp(levelLogits[j-1]+past*(levelLogits[j]-levelLogits[j-1])))
	}
	return 0
}

// SecondsUntilAbove is the time until BurstProbability reaches the given probability: 0 if the
// series is at or above the threshold now, and +Inf if that time lies beyond the window.
func (c *Forecast) SecondsUntilAbove(windowMs int64, threshold, probability float64) float64 {
	return c.secondsUntil(upwards, windowMs, threshold, probability)
}

// SecondsUntilBelow is SecondsUntilAbove downwards.
func (c *Forecast) SecondsUntilBelow(windowMs int64, threshold, probability float64) float64 {
	return c.secondsUntil(downwards, windowMs, threshold, probability)
}

func (c *Forecast) secondsUntil(d direction, windowMs int64, threshold, probability float64) float64 {
	sign, bound := float64(d.sign()), [2]float64{c.limits().High, c.limits().Low}[d]
	if sign*c.present >= sign*threshold {
		return 0
	}
	seconds := math.Inf(1)
	if sign*threshold > sign*bound {
		return seconds
	}
	r, target := rankOf(1-probability), sign*(threshold-c.units.Centre)/c.units.Scale
	previous, previousAt := math.Inf(-1), c.start
	c.walkPeaks(d, c.moment(windowMs).end(), func(position int, row *gate.Row) bool {
		reached, at := r.in(row), max(float64(position), c.start)
		if reached < target {
			previous, previousAt = reached, at
			return true
		}
		if position >= c.first {
			at -= (at - previousAt) * (reached - target) / (reached - previous)
		}
		// Zero is kept for a series that is there already.
		aheadMs := max((at-c.fit.Position(c.originMs))*float64(c.fit.StepMs), min(1000, float64(windowMs)))
		if aheadMs <= float64(windowMs) {
			seconds = aheadMs / 1000
		}
		return false
	})
	return seconds
}

// walkGatePeaks visits the quantiles of the peak so far at each position from the start through `end`,
// until visit returns false. They never fall, and never lie below the value's own.
func (c *Forecast) walkGatePeaks(d direction, end int, visit func(position int, row *gate.Row) bool) {
	w, network := c.startWalk(d, c.knotAfter(end)), c.fit.model.Networks[PeakNetwork]
	var recipes [2]gate.Recipe
	var peak gate.Row
	for k := 0; ; k++ {
		w.advance(k)
		var blend gate.Blend
		blend.Decode(network.Layout, c.pass.Forward(network, []*gate.Question{&w.question}), &w.question, &recipes[k%2])
		// The value's running peaks are kept, while the gate's take the place of the values.
		c.applyRecipes(w.values, w.spare, w.signals, w.from, k, &recipes[max(k-1, 0)%2], &recipes[k%2])
		for r := range len(w.values) / gate.Width {
			row := w.values[r*gate.Width:][:gate.Width]
			w.lowerInQuietHours(row, r)
			w.followTrustedPath(row, r)
			raise(row, w.running[r*gate.Width:])
			if w.from+r < c.first {
				copy(row, w.running) // at the start itself the window is still empty
				copy(peak[:], row)
			}
			w.holdYoungPeaks(row, r)
			w.countRandomSpikes(row, r)
			w.landOnBound(row, r)
			raise(peak[:], row)
			if !visit(w.from+r, &peak) || w.from+r >= end {
				return
			}
		}
	}
}
